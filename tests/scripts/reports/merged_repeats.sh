# shellcheck shell=bash
# Merged reports have the violations that one run of both would, though one violation ends where another only passes.
cat >app.c <<'END'
#define EVENT(name) __attribute__((noipa)) void name(int key) {}
EVENT(a) EVENT(b) EVENT(c)
int main(int count, char **words) {
    for (int key = 1; key < count; key++)
        for (char *letter = words[key]; *letter; letter++) {
            if (*letter == 'a') a(key);
            if (*letter == 'b') b(key);
            if (*letter == 'c') c(key);
        }
}
END
cc -g app.c -o app
cat >pairs.rv <<'END'
event a(key: i32) = call a(key)
event b(key: i32) = call b(key)
event c(key: i32) = call c(key)
property pairs { for each key  never (a(key); a(key)) | (a(key); b(key)) | (c(key); b(key)) }
END
exits 66 rvtrace --spec pairs.rv -- ./app aa cb ab
says '^rvtrace: 3 errors'
exits 66 rvtrace --spec pairs.rv --format json --output one.json -- ./app aa cb
exits 66 rvtrace --spec pairs.rv --format json --output two.json -- ./app ab
exits 66 rvtrace report one.json two.json
prints '^rvtrace: 3 errors'
