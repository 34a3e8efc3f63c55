// A library's variable is found where a copy relocation has put it, and the loader's copy is no write.
// rv: event counted(value: i32) = set libcount:count -> value
// events: counted(5) counted(6)
// link: -c
// plugin: libcount.so
// then: mv app app.o && cc app.o ./libcount.so -o app && readelf -r app | grep -q COPY
#ifdef PLUGIN
int count;
void step(void) { count++; }
#else
extern int count;
void step(void);
int main(void) { count = 5; step(); }
#endif
