package lz4

import "encoding/binary"

// windowSize is how far back a match can reach.
const windowSize = 64 << 10

// progress is all that a frame's next block depends on. As a State it is empty
// between frames, and otherwise has only the parts that the frame needs:
//
//	flags, u32 block size, [u64 stated size], [u64 size so far], [checksum so far], [window]
type progress struct {
	frame
	plain  int64
	sum    digest
	window []byte
}

// advance takes in a block's plain bytes.
func (p *progress) advance(plain []byte) {
	p.plain += int64(len(plain))
	if p.flags&contentSum != 0 {
		p.sum.write(plain)
	}
	if p.linked() {
		plain = plain[max(len(plain)-windowSize, 0):]
		old := p.window[max(len(p.window)+len(plain)-windowSize, 0):]
		p.window = append(append(p.window[:0], old...), plain...)
	}
}

func (p *progress) state() []byte {
	if p.blockMax == 0 {
		return nil
	}
	le := binary.LittleEndian
	state := le.AppendUint32(append(make([]byte, 0, 64+len(p.window)), p.flags), uint32(p.blockMax))
	if p.flags&contentSize != 0 {
		state = le.AppendUint64(state, uint64(p.size))
	}
	if p.flags&(contentSize|contentSum) != 0 {
		state = le.AppendUint64(state, uint64(p.plain))
	}
	if p.flags&contentSum != 0 {
		for _, lane := range p.sum.lanes {
			state = le.AppendUint32(state, lane)
		}
		state = append(state, p.sum.tail[:p.plain%stripe]...)
	}
	return append(state, p.window...)
}

func parseState(state []byte) (p progress, ok bool) {
	if len(state) == 0 {
		return p, true
	}
	ok = true
	take := func(n int) []byte {
		ok = ok && n <= len(state)
		if !ok {
			return make([]byte, n)
		}
		field := state[:n]
		state = state[n:]
		return field
	}
	le := binary.LittleEndian
	p.flags, p.blockMax = take(1)[0], int32(le.Uint32(take(4)))
	if p.flags&contentSize != 0 {
		p.size = int64(le.Uint64(take(8)))
	}
	if p.flags&(contentSize|contentSum) != 0 {
		p.plain = int64(le.Uint64(take(8)))
	}
	if p.flags&contentSum != 0 {
		for i := range p.sum.lanes {
			p.sum.lanes[i] = le.Uint32(take(4))
		}
		p.sum.size = uint64(p.plain)
		copy(p.sum.tail[:], take(int(p.sum.size%stripe)))
	}
	if p.linked() {
		p.window = append(p.window, take(min(len(state), windowSize))...)
	}
	sane := p.plain >= 0 && p.plain < 1<<62 && p.blockMax > 0 && p.blockMax <= legacyBlock
	return p, ok && sane && len(state) == 0 && (!p.legacy() || p.flags == independent)
}
