//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MEMBERS sets a bit of BX for each byte of text that equals the table's entry
// for its low nibble, or is below the threshold. The shuffle gives zero for a
// byte with its top bit set, which therefore never matches.
#define MEMBERS(text, table, below, zero, a, b) \
	VPSHUFB   text, table, a \
	VPCMPEQB  text, a, a     \
	VPSUBUSB  text, below, b \
	VPCMPGTB  zero, b, b     \
	VPOR      a, b, a        \
	VPMOVMSKB a, BX          \
	TESTL     BX, BX

// func indexAVX2(s *byteSet, text []byte) int
TEXT ·indexAVX2(SB), NOSPLIT, $0-40
	MOVQ           s+0(FP), DI
	MOVQ           text_base+8(FP), SI
	MOVQ           text_len+16(FP), CX
	VBROADCASTI128 byteSet_byNibble(DI), Y0
	VPBROADCASTB   byteSet_below(DI), Y1
	VPXOR          Y2, Y2, Y2
	XORL           AX, AX
	LEAQ           -32(CX), DX
	JMP            more

wide:
	VMOVDQU (SI)(AX*1), Y3
	MEMBERS(Y3, Y0, Y1, Y2, Y4, Y5)
	JNZ     found
	ADDQ    $32, AX

more:
	CMPQ AX, DX
	JLE  wide

	// Under 32 bytes are left: two half vectors, each pulled back to stay inside.
	ADDQ    $16, DX
	CMPQ    AX, DX
	CMOVQGT DX, AX
	VMOVDQU (SI)(AX*1), X3
	MEMBERS(X3, X0, X1, X2, X4, X5)
	JNZ     found
	MOVQ    DX, AX
	VMOVDQU (SI)(AX*1), X3
	MEMBERS(X3, X0, X1, X2, X4, X5)
	ORL     $0x10000, BX

found:
	BSFL BX, BX
	ADDQ BX, AX
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET

// REST copies from byte R13 of SI up to byte n, to DI, and goes on at done.
#define REST(loop, n, done) \
loop:                         \
	VMOVDQU (SI)(R13*1), Y0   \
	VMOVDQU 32(SI)(R13*1), Y1 \
	VMOVDQU Y0, (DI)(R13*1)   \
	VMOVDQU Y1, 32(DI)(R13*1) \
	ADDQ    $64, R13          \
	CMPQ    R13, n            \
	JB      loop              \
	JMP     done

// func joinAVX2(dst []byte, columns []joinColumn, first, end int) (row, size int)
//
//	DI  output        R8  end of dst       R12 end of the last whole row
//	BX  this column   R9  first column     R10 end of the columns
//	AX  this row      CX  cell's length    DX  literal's length
TEXT ·joinAVX2(SB), NOSPLIT, $0-80
	MOVQ   dst_base+0(FP), DI
	MOVQ   dst_len+8(FP), R8
	ADDQ   DI, R8
	MOVQ   columns_base+24(FP), R9
	MOVQ   columns_len+32(FP), R10
	IMUL3Q $joinColumn__size, R10, R10
	ADDQ   R9, R10
	MOVQ   first+48(FP), AX
	MOVQ   DI, R12

nextRow:
	MOVQ R9, BX

nextCell:
	MOVQ    (joinColumn_cells+cells_spans)(BX), R11
	MOVL    span_off(R11)(AX*8), SI
	MOVL    span_len(R11)(AX*8), CX
	ADDQ    (joinColumn_cells+cells_text)(BX), SI
	MOVQ    (joinColumn_after+8)(BX), DX
	LEAQ    (CX)(DX*1), R11
	ADDQ    DI, R11
	CMPQ    R11, R8
	JA      stop
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)
	CMPQ    CX, $32
	JA      longCell

literal:
	ADDQ    CX, DI
	MOVQ    joinColumn_after(BX), SI
	VMOVDQU (SI), X0
	VMOVDQU X0, (DI)
	CMPQ    DX, $16
	JA      longLiteral

copied:
	MOVQ R11, DI
	ADDQ $joinColumn__size, BX
	CMPQ BX, R10
	JB   nextCell
	MOVQ DI, R12
	INCQ AX
	CMPQ AX, end+56(FP)
	JLT  nextRow

stop:
	SUBQ dst_base+0(FP), R12
	MOVQ AX, row+64(FP)
	MOVQ R12, size+72(FP)
	VZEROUPPER
	RET

longCell:
	MOVL $32, R13
	REST(cellLoop, CX, literal)

longLiteral:
	MOVL $16, R13
	REST(literalLoop, DX, copied)
