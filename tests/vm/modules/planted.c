// Each letter written to /proc/planted takes two mutexes, in some order and by some of the kernel's functions.
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>
#include <linux/ww_mutex.h>

static DEFINE_MUTEX(planted_outer);
static DEFINE_MUTEX(planted_inner);
static DEFINE_WW_CLASS(planted_class);

static noinline void take_forwards(void) {
    mutex_lock(&planted_outer);
    mutex_lock(&planted_inner);
    mutex_unlock(&planted_inner);
    mutex_unlock(&planted_outer);
}

static noinline void take_backwards(void) {
    mutex_lock_io(&planted_inner);
    if (!mutex_lock_killable(&planted_outer)) mutex_unlock(&planted_outer);
    mutex_unlock(&planted_inner);
}

// Were any of these counted twice or not at all, a mutex would seem held at the end, or released without an owner.
static noinline void take_in_every_way(void) {
    atomic_t count = ATOMIC_INIT(2);
    struct ww_acquire_ctx context;
    struct ww_mutex wounding;

    mutex_lock_io(&planted_inner);
    if (mutex_trylock(&planted_outer)) mutex_unlock(&planted_outer);
    mutex_unlock(&planted_inner);
    if (!mutex_lock_interruptible(&planted_inner)) mutex_unlock(&planted_inner);
    while (!atomic_dec_and_mutex_lock(&count, &planted_inner)) {}
    mutex_unlock(&planted_inner);

    ww_mutex_init(&wounding, &planted_class);
    if (ww_mutex_trylock(&wounding, NULL)) ww_mutex_unlock(&wounding);
    ww_acquire_init(&context, &planted_class);
    if (!ww_mutex_lock(&wounding, &context)) ww_mutex_unlock(&wounding);
    ww_acquire_fini(&context);
    take_forwards();
}

static ssize_t planted_write(struct file *file, const char __user *text, size_t size, loff_t *position) {
    char letter;

    if (get_user(letter, text)) return -EFAULT;
    if (letter == 'f') take_forwards();
    if (letter == 'b') take_backwards();
    if (letter == 'e') take_in_every_way();
    return size;
}

static const struct proc_ops operations = {.proc_write = planted_write};

static int __init planted_init(void) { return proc_create("planted", 0200, NULL, &operations) ? 0 : -ENOMEM; }

static void __exit planted_exit(void) { remove_proc_entry("planted", NULL); }

module_init(planted_init);
module_exit(planted_exit);
MODULE_DESCRIPTION("A lock inversion for rvtrace to find");
MODULE_LICENSE("Dual MIT/GPL");
