// What a probe knows of its thread, its caller and its call.
// rv: event who(name: str, from: str, is_first: bool) = call work(..) let name = thread_name let from = caller let is_first = tid == pid
// rv: event direct(n: i32) = call work(n) if caller == "main" and thread_name != "worker"
// rv: event failed(error: i32) = return libc:chdir(..) -> status: i32 if status < 0 let error = errno
// rv: event slow(n: i32) = return work(n) if elapsed > 100ms and elapsed < 20s and time >= elapsed
// rv: event synced(path: str) = call libc:fsync(fd: i32) let path = fd_path(fd)
// events: who(app,main,true) direct(0) who(worker,in_thread,false) slow(200) failed(2) synced(/dev/null) synced(null) synced(null)
#include "case.h"
#include <fcntl.h>
PROBED void work(int milliseconds) { usleep(1000 * milliseconds); KEEP_FRAME(); }
void *in_thread(void *unused) { pthread_setname_np(pthread_self(), "worker"); work(200); return NULL; }
int main(void) {
    pthread_t thread;
    work(0);
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    chdir("."); chdir("/no/such/folder");
    fsync(dup2(open("/dev/null", O_RDONLY), 123)); fsync(99); fsync(-1);
}
