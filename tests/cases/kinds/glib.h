/* What the cases use of GLib, so that they need only its library. */
#pragma once
#include "case.h"

typedef union _GMutex { void *p; unsigned i[2]; } GMutex;
typedef struct _GCond { void *p; unsigned i[2]; } GCond;
typedef struct _GRecMutex { void *p; unsigned i[2]; } GRecMutex;
typedef struct _GRWLock { void *p; unsigned i[2]; } GRWLock;

void g_mutex_init(GMutex *), g_mutex_clear(GMutex *), g_mutex_lock(GMutex *), g_mutex_unlock(GMutex *);
int g_mutex_trylock(GMutex *), g_cond_wait_until(GCond *, GMutex *, long);
long g_get_monotonic_time(void);
void g_rec_mutex_lock(GRecMutex *), g_rec_mutex_unlock(GRecMutex *);
int g_rec_mutex_trylock(GRecMutex *);
void g_rw_lock_reader_lock(GRWLock *), g_rw_lock_reader_unlock(GRWLock *);
void g_rw_lock_writer_lock(GRWLock *), g_rw_lock_writer_unlock(GRWLock *);
int g_rw_lock_writer_trylock(GRWLock *);
void g_bit_lock(int *, int), g_bit_unlock(int *, int);
int g_bit_trylock(int *, int), g_once_init_enter(size_t *);
void g_once_init_leave(size_t *, size_t);

/* Takes and releases a lock by the functions of this prefix, around a statement. */
#define UNDER(prefix, statement, ...) do { prefix##_lock(__VA_ARGS__); statement; prefix##_unlock(__VA_ARGS__); KEEP_FRAME(); } while (0)
