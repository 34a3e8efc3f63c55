# DWARF in which COUNT things each lead to one thing of that length. A symbol such as RANGES says which.
    .text
    .globl main
    .type main, @function
main:
    xor %eax, %eax
    ret
    .fill COUNT, 1, 0x90
.Lend_of_main:
    .size main, . - main

    .set UNIT, 1; .set LISTED_FUNCTION, 2; .set FUNCTION, 3; .set ABSTRACT, 4; .set INLINED, 5; .set PARAMETER, 6
    .set ARGUMENT, 7; .set INTEGER, 8; .set NAMED_FUNCTION, 9; .set FLAGS, 10

    .section .debug_abbrev
    .macro abbreviation code, tag, children, attributes:vararg
    .byte \code, \tag, \children, \attributes, 0, 0
    .endm
    .set NAME, 0x03; .set LOW_PC, 0x11; .set HIGH_PC, 0x12; .set ORIGIN, 0x31; .set TYPE, 0x49; .set LOCATION, 0x02
    .set LINE_TABLE, 0x10; .set RANGE_LIST, 0x55; .set SIZE, 0x0b; .set CALL_LINE, 0x59; .set EXTERNAL, 0x3f
    .set ADDRESS, 0x01; .set STRING, 0x08; .set BYTE, 0x0b; .set WORD, 0x06; .set REFERENCE, 0x13; .set OFFSET, 0x17
    .set STRING_OFFSET, 0x0e; .set PRESENT, 0x19
    .set ABBREVIATION_SIZE, 7
    .ifdef ABBREVIATIONS
    .set code, 0x80
    .rept COUNT
    .byte code & 0x7f | 0x80, code >> 7 & 0x7f | 0x80, code >> 14, 0x24, 0, 0, 0
    .set code, code + 1
    .endr
    .endif
    abbreviation UNIT, 0x11, 1, LINE_TABLE, OFFSET
    abbreviation LISTED_FUNCTION, 0x2e, 0, RANGE_LIST, OFFSET
    abbreviation FUNCTION, 0x2e, 1, NAME, STRING, LOW_PC, ADDRESS, HIGH_PC, ADDRESS
    abbreviation ABSTRACT, 0x2e, 1, NAME, STRING
    abbreviation INLINED, 0x1d, 1, ORIGIN, REFERENCE, LOW_PC, ADDRESS, HIGH_PC, BYTE, CALL_LINE, WORD
    abbreviation PARAMETER, 0x05, 0, TYPE, REFERENCE
    abbreviation ARGUMENT, 0x05, 0, ORIGIN, REFERENCE, LOCATION, OFFSET
    abbreviation INTEGER, 0x24, 0, SIZE, BYTE
    abbreviation NAMED_FUNCTION, 0x2e, 0, NAME, STRING_OFFSET, ORIGIN, REFERENCE
    .byte FLAGS, 0x34, 0
    .fill COUNT, 2, EXTERNAL | PRESENT << 8
    .byte 0, 0, 0

    # Each header leads on to the same rows.
    .section .debug_line
    .set LINE_HEADER, 24
    .macro line_header
    .long .Lend_of_lines - . - 4; .short 2; .long .Lrows - . - 4
    .byte 1, 1, 0, 1, 3, 0, 1, 0; .string "f"; .byte 0, 0, 0, 0
    .endm
    .set headers, 1
    .ifdef LINE_TABLES
    .set headers, COUNT
    .endif
    .rept headers
    line_header
    .endr
.Lrows:
    .byte 0, 9, 2; .quad main; .byte 3
    .fill COUNT, 1, 4
    .byte 0, 1, 1
.Lend_of_lines:

    .section .debug_ranges
    .ifdef RANGES
    .fill 2 * COUNT, 8, 1
    .quad 0, 0
    .endif

    .section .debug_loc
    .ifdef LOCATIONS
    .rept COUNT
    .quad 1, 2; .short 0
    .endr
    .quad 0, 0
    .endif

    .section .debug_str
    .ifdef STRINGS
    .fill 16 * COUNT, 1, 'a'
    .endif

    .section .debug_info
    .macro unit abbreviations, lines
0:  .long 1f - . - 4; .short 4; .long \abbreviations; .byte 8
    .byte UNIT; .long \lines
    .endm
    .macro function
    .byte FUNCTION; .string "main"; .quad main, .Lend_of_main
    .endm
    .macro inlined
    .byte INLINED; .long .Linner - 0b; .quad main; .byte 1; .long . - 0b
    .endm
    .macro repeated kind, line:vararg
    .ifdef \kind
    .set index, 0
    .rept COUNT
    \line
    .set index, index + 1
    .endr
    .endif
    .endm
    .macro other_unit abbreviations, lines
    unit \abbreviations, \lines
    .byte 0
1:
    .endm
    .macro listed_function
    .byte LISTED_FUNCTION; .long 0
    .endm
    .macro parameter
    .byte PARAMETER; .long .Linteger - 0b
    .endm
    .macro named_function
    .byte NAMED_FUNCTION; .long 0, . - 0b - 5
    .endm
    .macro copy
    inlined
    .byte ARGUMENT; .long .Lparameter - 0b, 0; .byte 0
    .endm
    .macro host
    function
    inlined
    .byte 0, 0
    .endm

    unit 0, 0
.Linteger:
    .byte INTEGER, 8
.Linner:
    .byte ABSTRACT; .string "inner"
.Lparameter:
    parameter
    repeated PARAMETERS, parameter
    .byte 0
    function
    copy
    repeated LOCATIONS, copy
    .ifdef PARAMETERS
    .rept COUNT
    inlined
    .byte 0
    .endr
    .endif
    .byte 0
    repeated RANGES, listed_function
    repeated STRINGS, named_function
    repeated ATTRIBUTES, .byte FLAGS
    repeated CODE, host
    .byte 0
1:
    repeated ABBREVIATIONS, other_unit (ABBREVIATION_SIZE*index), 0
    repeated LINE_TABLES, other_unit 0, (LINE_HEADER*index)
    repeated UNITS, other_unit 0, 0

    .section .note.GNU-stack, "", @progbits
