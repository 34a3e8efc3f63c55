// A spin lock in System V memory against a lock on a file, in a static program.
// build: cc -O2 -g -static
// expect: lock_order
// mentions: journal
#include "shared.h"
#include <sys/shm.h>
pthread_spinlock_t *spin;
int journal(void) { return open("journal", O_CREAT | O_RDWR, 0600); }
void forward(void) { pthread_spin_lock(spin); flock(journal(), LOCK_SH); pthread_spin_unlock(spin); }
void backward(void) { flock(journal(), LOCK_EX); pthread_spin_lock(spin); pthread_spin_unlock(spin); }
int main(void) {
    int id = shmget(IPC_PRIVATE, 4096, 0600);
    spin = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    pthread_spin_init(spin, PTHREAD_PROCESS_SHARED);
    in_two_processes(forward, backward);
}
