# Functions whose every offset and unwind rule is known.
    .text
    .globl from_sp, from_bp, undescribed, only_epilogue, only_frame_pointer, trampoline
    .type from_sp, @function
from_sp:
    .cfi_startproc
    push %rbx
    .cfi_def_cfa_offset 16
    pop %rbx
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size from_sp, . - from_sp

    .type from_bp, @function
from_bp:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size from_bp, . - from_bp

undescribed:
    nop
    nop
    ret

only_epilogue:
    push %rbp
    sub $16, %rsp
    call from_sp
    test %eax, %eax
    jz 1f
    call from_sp
    ret # Never reached, as if another function followed.
1:  add $16, %rsp
    pop %rbp
    jmp undescribed

only_frame_pointer:
    push %rbp
    mov %rsp, %rbp
    sub %rdi, %rsp
    nop
    leave
    ret

trampoline:
    mov $15, %rax
    syscall
    .section .note.GNU-stack, "", @progbits
