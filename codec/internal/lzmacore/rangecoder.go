package lzmacore

const (
	probBits  = 11
	certain   = 1 << probBits // the probability of a 0 that could be nothing else
	adaptBits = 5
	minWidth  = 1 << 24
)

// A rangeDecoder reads bits by narrowing a range. code is where in it the input lies.
type rangeDecoder struct {
	width, code uint32
	in          []byte
	used        int
	starved     bool // it has made up input
}

func (r *rangeDecoder) widen() {
	if r.width >= minWidth {
		return
	}
	r.width, r.code = r.width<<8, r.code<<8
	if r.used == len(r.in) {
		r.starved = true
		return
	}
	r.code |= uint32(r.in[r.used])
	r.used++
}

// bit reads a bit, and moves its probability towards it.
func (r *rangeDecoder) bit(prob *uint16) (bit int) {
	if bound := r.width >> probBits * uint32(*prob); r.code < bound {
		r.width = bound
		*prob += (certain - *prob) >> adaptBits
	} else {
		r.width, r.code, bit = r.width-bound, r.code-bound, 1
		*prob -= *prob >> adaptBits
	}
	r.widen()
	return bit
}

// tree reads a number from its high bit down. The bits so far choose the probability of the next.
func (r *rangeDecoder) tree(probs []uint16, bits int) int {
	node := 1
	for range bits {
		node = node<<1 | r.bit(&probs[node])
	}
	return node - 1<<bits
}

// reverseTree is tree from the low bit up.
func (r *rangeDecoder) reverseTree(probs []uint16, bits int) (n int) {
	node := 1
	for i := range bits {
		bit := r.bit(&probs[node])
		node, n = node<<1|bit, n|bit<<i
	}
	return n
}

// evenBits reads a number whose bits are as likely 0 as 1.
func (r *rangeDecoder) evenBits(bits int) (n int) {
	for range bits {
		r.width, n = r.width>>1, n<<1
		if r.code >= r.width {
			r.code, n = r.code-r.width, n|1
		}
		r.widen()
	}
	return n
}
