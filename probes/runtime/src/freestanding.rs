//! What compiled Rust expects of its surroundings.
//!
//! A probe inside a function may find the direction flag set, as a watchpoint does in musl's `memmove`.

core::arch::global_asm!(
    ".globl memcpy, memmove, memset",
    "memmove:",
    "mov rax, rdi",
    "sub rax, rsi",
    "cmp rax, rdx",
    "jae memcpy",
    "mov rax, rdi",
    "2: mov cl, [rsi + rdx - 1]",
    "mov [rdi + rdx - 1], cl",
    "dec rdx",
    "jnz 2b",
    "ret",
    "memcpy:",
    "mov rax, rdi",
    "mov rcx, rdx",
    "pushfq; cld; rep movsb; popfq",
    "ret",
    "memset:",
    "mov r8, rdi",
    "mov eax, esi",
    "mov rcx, rdx",
    "pushfq; cld; rep stosb; popfq",
    "mov rax, r8",
    "ret",
);

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        /// Defined nowhere, so that a reachable panic fails the link.
        safe fn the_runtime_must_not_be_able_to_panic() -> !;
    }
    the_runtime_must_not_be_able_to_panic()
}
