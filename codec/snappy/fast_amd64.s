//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define TAG      AX
#define IN       SI
#define OUT      DI
#define TABLE    R8
#define IN_END   R9  // less the margin
#define OUT_END  R10 // less the margin
#define OUT_BASE R11
#define LENGTH   R12
#define FROM     R13
#define DISTANCE DX

#define COPY32(at) \
	MOVOU at(FROM), X0      \
	MOVOU (at+16)(FROM), X1 \
	MOVOU X0, at(OUT)       \
	MOVOU X1, (at+16)(OUT)

// func fastLoopSSE2(dst, src []byte, in, out int, t *tagTable) (nextIn, nextOut int)
TEXT ·fastLoopSSE2(SB), NOSPLIT, $0-88
	MOVQ    dst_base+0(FP), OUT_BASE
	MOVQ    dst_len+8(FP), OUT_END
	LEAQ    -const_margin(OUT_BASE)(OUT_END*1), OUT_END
	MOVQ    src_base+24(FP), IN
	MOVQ    src_len+32(FP), IN_END
	LEAQ    -const_margin(IN)(IN_END*1), IN_END
	ADDQ    in+48(FP), IN
	MOVQ    out+56(FP), OUT
	ADDQ    OUT_BASE, OUT
	MOVQ    t+64(FP), TABLE
	MOVBLZX (IN), TAG

	PCALIGN $64

next:
	MOVBLZX tagTable_length(TABLE)(TAG*1), LENGTH
	TESTL   LENGTH, LENGTH
	JZ      leave
	MOVWLZX 1(IN), DISTANCE
	MOVWLZX tagTable_mask(TABLE)(TAG*2), CX
	ANDL    CX, DISTANCE
	MOVWLZX tagTable_distance(TABLE)(TAG*2), CX
	ADDL    CX, DISTANCE
	MOVQ    OUT, FROM
	SUBQ    DISTANCE, FROM

	// Both places where the next tag may be are loaded, which shortens the chain from tag to tag.
	MOVL    TAG, BX
	SHRL    $2, BX
	LEAQ    1(IN), CX
	ANDL    $3, TAG
	MOVQ    FROM, R15
	CMOVQEQ CX, FROM
	CMOVQEQ OUT_BASE, R15
	LEAQ    2(IN)(BX*1), CX
	LEAQ    1(IN)(TAG*1), R14
	CMOVQEQ CX, R14
	MOVBLZX 2(IN)(BX*1), BX
	MOVBLZX 1(IN)(TAG*1), TAG
	CMOVLEQ BX, TAG

	CMPQ R15, OUT_BASE
	JB   leave
	CMPL DISTANCE, LENGTH
	JB   overlapping
	COPY32(0)
	CMPL LENGTH, $32
	JA   long

copied:
	ADDQ LENGTH, OUT

advance:
	MOVQ R14, IN
	CMPQ IN, IN_END
	JAE  leave
	CMPQ OUT, OUT_END
	JB   next

leave:
	SUBQ src_base+24(FP), IN
	SUBQ OUT_BASE, OUT
	MOVQ IN, nextIn+72(FP)
	MOVQ OUT, nextOut+80(FP)
	RET

long:
	COPY32(32)
	JMP copied

	// The repeated bytes double with each move.
overlapping:
	TESTL DISTANCE, DISTANCE
	JZ    leave
	ADDQ  OUT, LENGTH

double:
	MOVOU 32(FROM), X2
	MOVOU 48(FROM), X3
	COPY32(0)
	MOVOU X2, 32(OUT)
	MOVOU X3, 48(OUT)
	ADDQ  DISTANCE, OUT
	ADDQ  DISTANCE, DISTANCE
	CMPQ  OUT, LENGTH
	JB    double
	MOVQ  LENGTH, OUT
	JMP   advance
