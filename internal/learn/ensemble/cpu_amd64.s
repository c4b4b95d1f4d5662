//go:build !purego

#include "textflag.h"

// func prefetch(cells []byte, stride int, rows []uint16)
TEXT ·prefetch(SB), NOSPLIT, $0-56
	MOVQ  cells_base+0(FP), AX
	MOVQ  stride+24(FP), BX
	MOVQ  rows_base+32(FP), SI
	MOVQ  rows_len+40(FP), CX
	TESTQ CX, CX
	JZ    done

next:
	MOVWQZX    (SI), DX
	IMULQ      BX, DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $2, SI
	DECQ       CX
	JNZ        next

done:
	RET

// COUNT adds the gradient R8 to the bins in the two low bytes of AX, which are of a field and the next.
#define COUNT(field) \
	MOVBLZX AL, CX;                     \
	MOVBLZX AH, DX;                     \
	SHRQ    $16, AX;                    \
	ADDQ    R8, (field*2048)(DI)(CX*8); \
	ADDQ    R8, (field*2048+2048)(DI)(DX*8)

// func countPair(packed *[2][4][256]int64, cells []byte, starts []uint32, gradients []int64)
TEXT ·countPair(SB), NOSPLIT, $0-80
	MOVQ packed+0(FP), DI
	MOVQ cells_base+8(FP), BX
	MOVQ starts_base+32(FP), SI
	MOVQ gradients_base+56(FP), R12
	MOVQ gradients_len+64(FP), R13
	XORL R9, R9
	MOVL (SI), CX
	MOVQ (BX)(CX*1), AX             // this row's bins
	MOVL 4(SI), CX
	MOVQ (BX)(CX*1), R10            // and the next's
	JMP  test

next:
	MOVL 8(SI)(R9*4), CX
	MOVQ (BX)(CX*1), R11
	MOVQ (R12)(R9*8), R8
	COUNT(0)
	COUNT(2)
	COUNT(4)
	COUNT(6)
	MOVQ R10, AX
	MOVQ R11, R10
	INCQ R9

test:
	CMPQ R9, R13
	JLT  next
	RET

// PRESENT sets AX and K1 to a bit for each of the next 32 rows, of which CX are left.
#define PRESENT \
	MOVL    $32, R10;    \
	CMPQ    CX, R10;     \
	CMOVQLT CX, R10;     \
	MOVL    $-1, AX;     \
	BZHIL   R10, AX, AX; \
	KMOVD   AX, K1

// func markCells(marks *cellMarks, cells []byte, left *binSet)
TEXT ·markCells(SB), NOSPLIT, $0-40
	MOVQ            marks+0(FP), DI
	MOVQ            cells_base+8(FP), SI
	MOVQ            cells_len+16(FP), CX
	MOVQ            left+32(FP), AX
	VBROADCASTI64X4 (AX), Z0
	MOVQ            $0x8040201008040201, AX
	VPBROADCASTQ    AX, Z1

next:
	// A cell's upper five bits choose a byte of the set, and its lower three a bit of that.
	VMOVDQU8 (SI), Z2
	VPSRLW   $3, Z2, Z3
	VPERMB   Z0, Z3, Z3
	VPERMB   Z1, Z2, Z2
	VPTESTMB Z2, Z3, K1
	KMOVQ    K1, (DI)
	ADDQ     $8, DI
	ADDQ     $64, SI
	SUBQ     $64, CX
	JG       next
	VZEROUPPER
	RET

// func markRows(marks *rowMarks, rows []uint16, cells *cellMarks)
TEXT ·markRows(SB), NOSPLIT, $0-40
	MOVQ         marks+0(FP), DI
	MOVQ         rows_base+8(FP), SI
	MOVQ         rows_len+16(FP), CX
	MOVQ         cells+32(FP), BX
	MOVL         $1, AX
	VPBROADCASTW AX, Z0
	MOVL         $15, AX
	VPBROADCASTW AX, Z1
	MOVL         $64, AX
	VPBROADCASTW AX, Z2

next:
	PRESENT
	VMOVDQU16.Z (SI), K1, Z3
	VPSRLW      $4, Z3, Z4   // each row's word
	VPANDD      Z1, Z3, Z3
	VPSLLVW     Z3, Z0, Z3   // and its bit there
	KXORD       K4, K4, K4

window:
	// Takes the 64 words from that of the first row that is left, and does all rows that they cover.
	TZCNTL       AX, DX
	MOVWLZX      (SI)(DX*2), DX
	SHRL         $4, DX
	VPBROADCASTW DX, Z5
	VPSUBW       Z5, Z4, Z5
	VPCMPUW      $1, Z2, Z5, K1, K2
	VMOVDQU16    (BX)(DX*2), Z6
	VPERMI2W     64(BX)(DX*2), Z6, Z5
	VPTESTMW     Z3, Z5, K2, K3
	KORD         K3, K4, K4
	KANDND       K1, K2, K1
	KMOVD        K1, AX
	TESTL        AX, AX
	JNZ          window
	KMOVD        K4, (DI)
	ADDQ         $4, DI
	ADDQ         $64, SI
	SUBQ         $32, CX
	JG           next
	VZEROUPPER
	RET

// func moveMarked(rows []uint16, rights *[32768]uint16, marks *rowMarks) int
TEXT ·moveMarked(SB), NOSPLIT, $0-48
	MOVQ rows_base+0(FP), SI
	MOVQ rows_len+8(FP), CX
	MOVQ rights+24(FP), DI
	MOVQ marks+32(FP), BX
	MOVQ SI, R8
	XORL R9, R9             // the rows that have gone left

next:
	PRESENT
	VMOVDQU16.Z   (SI), K1, Z0
	MOVL          (BX), DX
	KMOVD         DX, K2
	KNOTD         K2, K3
	VPCOMPRESSW.Z Z0, K2, Z1
	VPCOMPRESSW.Z Z0, K3, Z2
	VMOVDQU16     Z1, K1, (R8)(R9*2)
	VMOVDQU16     Z2, (DI)
	POPCNTL       DX, DX
	ADDQ          DX, R9
	NEGQ          DX
	LEAQ          64(DI)(DX*2), DI
	ADDQ          $4, BX
	ADDQ          $64, SI
	SUBQ          $32, CX
	JG            next
	MOVQ          R9, ret+40(FP)
	VZEROUPPER
	RET
