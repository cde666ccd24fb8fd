//go:build !purego

#include "textflag.h"

// FOLD moves a lane on by 64 bytes, and adds the text that lies there.
#define FOLD(lane, off) \
	MOVO      lane, X5;        \
	PCLMULQDQ $0x00, X4, lane; \
	PCLMULQDQ $0x11, X4, X5;   \
	MOVOU     off(SI), X6;     \
	PXOR      X6, X5;          \
	PXOR      X5, lane

// func fold(folded *[64]byte, text []byte, factors *[2]uint64)
TEXT ·fold(SB), NOSPLIT, $0-40
	MOVQ  folded+0(FP), DI
	MOVQ  text_base+8(FP), SI
	MOVQ  text_len+16(FP), CX
	MOVQ  factors+32(FP), AX
	MOVOU (AX), X4
	MOVOU (DI), X0
	MOVOU 16(DI), X1
	MOVOU 32(DI), X2
	MOVOU 48(DI), X3

loop:
	FOLD(X0, 0)
	FOLD(X1, 16)
	FOLD(X2, 32)
	FOLD(X3, 48)
	ADDQ $64, SI
	SUBQ $64, CX
	JNE  loop

	MOVOU X0, (DI)
	MOVOU X1, 16(DI)
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	RET
