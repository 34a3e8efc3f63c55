// Runs two functions one after the other, on threads that nothing which rvtrace sees puts in order.
fn in_turn(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    let is_done = std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            first();
            is_done.store(true, std::sync::atomic::Ordering::Release);
        });
        scope.spawn(|| {
            while !is_done.load(std::sync::atomic::Ordering::Acquire) {
                std::thread::yield_now();
            }
            second();
        });
    });
}

// Defines functions that take one lock under another. Each is a place of its own, however it is optimised.
macro_rules! nesting {
    ($($name:ident($outer:ident: $outer_type:ty, $inner:ident: $inner_type:ty) = $first:expr, $second:expr;)*) => {$(
        #[inline(never)]
        fn $name($outer: &$outer_type, $inner: &$inner_type) {
            let outer = $first;
            let inner = $second;
            std::hint::black_box((&outer, &inner, stringify!($name)));
        }
    )*};
}
