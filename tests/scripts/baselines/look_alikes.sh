# shellcheck shell=bash
# Findings that differ only in a caller, a folder or an earlier event stay apart, in whatever order they come.
mkdir net db
cat >net/main.c <<'END'
#include <pthread.h>
#include <unistd.h>
pthread_mutex_t a, b;
void nest(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner), pthread_mutex_unlock(outer);
}
void legacy(void) { nest(&b, &a); }
void fresh(void) { nest(&b, &a); }
int main(int count, char **words) {
    nest(&a, &b);
    count > 1 ? legacy() : fresh();
}
END
cp net/main.c db
for folder in net db; do (cd $folder && cc -g -pthread main.c -o app); done

exits 0 rvtrace --save-baseline known -- net/app
exits 66 rvtrace --strict --baseline known -- sh -c 'net/app; db/app'
says '1 note; 1 known finding'

echo 'deadlock: ^legacy$' >rules
exits 0 rvtrace --strict --suppressions rules -- sh -c 'net/app old; net/app old again'
says 'no new violations; 1 suppressed finding'
for order in 'net/app old; net/app; net/app old' 'net/app; net/app old; net/app'; do
    exits 66 rvtrace --strict --suppressions rules -- sh -c "$order"
    says '1 note; 1 suppressed finding'
    never_says 'not used'
done
rvtrace --format json --output legacy.json -- net/app old
rvtrace --format json --output fresh.json -- net/app
for order in 'legacy.json fresh.json' 'fresh.json legacy.json'; do
    # shellcheck disable=SC2086 # It is two files.
    exits 66 rvtrace report --strict --suppressions rules $order
    prints '1 note; 1 suppressed finding'
done

cat >connection.c <<'END'
#include <fcntl.h>
#include <unistd.h>
void release(int fd) { close(fd); }
void on_timeout(int fd) { close(fd); }
void on_error(int fd) { close(fd); }
int main(int count, char **words) {
    int fd = open("/dev/null", O_RDONLY);
    on_timeout(fd), release(fd);
    if (count > 1) fd = open("/dev/null", O_RDONLY), on_error(fd), release(fd);
}
END
cc -g connection.c -o connection
exits 0 rvtrace --spec files --save-baseline closes -- ./connection
exits 0 rvtrace --spec files --baseline closes -- sh -c './connection; ./connection'
exits 66 rvtrace --spec files --baseline closes -- ./connection more
says 'on_error' '1 error; 1 known finding'

# A run that watched nothing cannot tell what has been fixed.
cp known before
exits 125 rvtrace --only-exe misspelt --baseline known --save-baseline known -- net/app
says 'cannot save the baseline .*nothing was watched'
cmp known before
