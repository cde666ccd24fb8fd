//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define IN       SI
#define OUT      DI
#define TABLE    R8
#define IN_END   R9  // less the margin
#define OUT_END  R10 // less the margin
#define OUT_BASE R11
#define LITERALS R12 // decoder.literals
#define LENGTH   R13
#define FROM     R14 // what is being copied
#define AHEAD    R15 // off the common path, IN waits until the instruction is known to be good

#define COPY32(from, to) \
	MOVOU (from), X0   \
	MOVOU 16(from), X1 \
	MOVOU X0, (to)     \
	MOVOU X1, 16(to)

// LOCATE completes the distance in DX and sets FROM, unless the block may end here or is wrong.
#define LOCATE \
	ADDL opcodes_nearest(TABLE)(AX*4), DX \
	CMPL DX, $const_endDistance           \
	JEQ  leave                            \
	MOVQ OUT, FROM                        \
	SUBQ DX, FROM                         \
	CMPQ FROM, OUT_BASE                   \
	JB   leave

// func fastLoop(d *decoder, table *opcodes)
TEXT ·fastLoop(SB), NOSPLIT, $0-16
	MOVQ d+0(FP), AX
	MOVQ table+8(FP), TABLE
	MOVQ decoder_src(AX), IN
	MOVQ decoder_src+8(AX), IN_END
	LEAQ -const_margin(IN)(IN_END*1), IN_END
	ADDQ decoder_in(AX), IN
	MOVQ decoder_dst(AX), OUT_BASE
	MOVQ decoder_dst+8(AX), OUT_END
	LEAQ -const_margin(OUT_BASE)(OUT_END*1), OUT_END
	MOVQ decoder_out(AX), OUT
	ADDQ OUT_BASE, OUT
	MOVQ decoder_literals(AX), LITERALS

	PCALIGN $64

next:
	CMPQ    IN, IN_END
	JAE     leave
	CMPQ    OUT, OUT_END
	JAE     leave
	MOVBLZX (IN), AX
	MOVBLZX 1(IN), BX
	TESTB   LITERALS, opcodes_low(TABLE)(AX*1)
	JNZ     tiny
	MOVBLZX opcodes_length(TABLE)(AX*1), LENGTH
	TESTL   LENGTH, LENGTH
	JZ      long

	MOVL    (IN), DX
	ANDL    opcodes_distanceMask(TABLE)(AX*4), DX
	MOVBLZX opcodes_distanceShift(TABLE)(AX*1), CX
	SHRL    CX, DX
	LOCATE

	// A run of literals is a match whose bytes lie in the input, and never overlaps.
	LEAQ    1(IN), CX
	CMPL    AX, $16
	CMOVQCS CX, FROM
	CMOVLCS LENGTH, DX
	CMPL    DX, LENGTH
	JB      overlapping
	COPY32(FROM, OUT)
	ADDQ    LENGTH, OUT

trailer:
	MOVBLZX opcodes_header(TABLE)(AX*1), CX
	MOVL    (IN)(CX*1), CX
	MOVL    CX, (OUT)
	MOVBLZX opcodes_nextMask(TABLE)(AX*1), CX
	MOVBLZX opcodes_size(TABLE)(AX*1), DX
	ANDL    CX, BX
	ADDQ    DX, IN
	ADDQ    BX, IN
	MOVBLZX opcodes_literals(TABLE)(AX*1), LITERALS
	ADDL    BX, LITERALS
	MOVL    LITERALS, CX
	ANDL    $3, CX
	ADDQ    CX, OUT
	JMP     next

	// A match of 2 or 3 bytes, which ends as those from 64 up do.
tiny:
	MOVL LITERALS, CX
	SHRL $2, CX
	LEAL 2(CX), LENGTH
	SHLL $11, CX
	MOVL AX, DX
	SHRL $2, DX
	LEAL 1(DX)(BX*4), DX
	ADDL CX, DX
	MOVQ OUT, FROM
	SUBQ DX, FROM
	CMPQ FROM, OUT_BASE
	JB   leave
	ORL  $64, AX

	// Copy LENGTH bytes from FROM, which is DX back. A short period doubles until it is wide.
overlapping:
	ADDQ OUT, LENGTH

widen:
	CMPQ DX, $32
	JAE  wide
	COPY32(FROM, OUT)
	ADDQ DX, OUT
	ADDQ DX, DX
	CMPQ OUT, LENGTH
	JB   widen
	MOVQ LENGTH, OUT
	JMP  trailer

wide:
	COPY32(FROM, OUT)
	ADDQ $32, FROM
	ADDQ $32, OUT
	COPY32(FROM, OUT)
	ADDQ $32, FROM
	ADDQ $32, OUT
	CMPQ OUT, LENGTH
	JB   wide
	MOVQ LENGTH, OUT
	JMP  trailer

	// AHEAD goes to the length's last byte, which then stands in for the first byte.
long:
	MOVQ IN, AHEAD
	MOVL $33, LENGTH
	CMPL AX, $32
	JA   measured
	MOVL $9, CX
	CMOVLCS CX, LENGTH
	MOVL $18, CX
	TESTL AX, AX
	CMOVLEQ CX, LENGTH

lengthen:
	INCQ    AHEAD
	CMPQ    AHEAD, IN_END
	JAE     leave
	MOVBLZX (AHEAD), CX
	ADDQ    CX, LENGTH
	TESTL   CX, CX
	JNZ     measured
	ADDQ    $255, LENGTH
	JMP     lengthen

measured:
	LEAQ    (OUT)(LENGTH*1), CX
	CMPQ    CX, OUT_END
	JAE     leave
	TESTL   AX, AX
	JZ      longLiterals
	MOVWLZX 1(AHEAD), BX
	MOVL    BX, DX
	SHRL    $2, DX
	LOCATE
	MOVQ    AHEAD, IN
	JMP     overlapping

	// The trailer will step over as many bytes as for a first byte of 0.
longLiterals:
	LEAQ 1(AHEAD), FROM
	LEAQ (FROM)(LENGTH*1), DX
	CMPQ DX, IN_END
	JAE  leave
	LEAQ -4(DX), IN
	MOVQ CX, LENGTH
	JMP  wide

leave:
	MOVQ d+0(FP), AX
	SUBQ decoder_src(AX), IN
	MOVQ IN, decoder_in(AX)
	SUBQ OUT_BASE, OUT
	MOVQ OUT, decoder_out(AX)
	MOVQ LITERALS, decoder_literals(AX)
	RET
