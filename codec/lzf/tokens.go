package lzf

const (
	maxLiterals = 32
	maxToken    = 1 + maxLiterals

	// slack is the room past its text that decode needs, since it copies in pieces of a fixed size.
	slack = 32
	step  = 16
)

// decode fills dst, less its slack, from src's tokens. It stops before the first token that is
// invalid or incomplete, and returns how much it has written and read.
func decode(dst, src []byte) (size, used int) {
	room := len(dst) - slack
	for used < len(src) {
		token := int(src[used])
		if token < maxLiterals {
			literals, n := src[used+1:], token+1
			if n > len(literals) || size+n > room {
				break
			}
			if len(literals) >= maxLiterals {
				*(*[maxLiterals]byte)(dst[size:]) = [maxLiterals]byte(literals)
			} else {
				copy(dst[size:], literals[:n])
			}
			size += n
			used += 1 + n
			continue
		}
		const longMatch, minMatch = 7, 2
		n, last := token>>5, used+1 // last is where the token ends
		if n == longMatch && last < len(src) {
			n += int(src[last])
			last++
		}
		if last >= len(src) {
			break
		}
		n += minMatch
		distance := (token&0x1f)<<8 + int(src[last]) + 1
		if distance > size || size+n > room {
			break
		}
		if distance >= step {
			for at := size; at < size+n; at += step {
				*(*[step]byte)(dst[at:]) = [step]byte(dst[at-distance:])
			}
		} else {
			for at := size; at < size+n; at++ {
				dst[at] = dst[at-distance]
			}
		}
		size += n
		used = last + 1
	}
	return size, used
}
