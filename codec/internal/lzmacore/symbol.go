package lzmacore

import "hcfs/codec/internal/window"

const (
	states     = 12
	afterMatch = 7 // from this state up, the last symbol was no literal
	positions  = 16

	minMatch = 2
	maxMatch = 273

	firstEvenSlot = 14 // from it up, the middle bits of a distance have no probabilities
	alignBits     = 4
)

// Where the probabilities for a length lie, from the start of its group.
const (
	isNotShort  = 0
	isLong      = 1
	shortLength = 8
	midLength   = shortLength + positions*8
	longLength  = midLength + positions*8
	lengthProbs = longLength + 256
)

// Where each group lies in Decoder.probs.
const (
	isMatch      = 0
	isNotOneByte = isMatch + states*positions
	isRepeat     = isNotOneByte + states*positions
	isNotRecent0 = isRepeat + states
	isNotRecent1 = isNotRecent0 + states
	isNotRecent2 = isNotRecent1 + states
	slots        = isNotRecent2 + states
	lowBits      = slots + 4*64
	align        = lowBits + firstEvenSlot*32
	matchLength  = align + 1<<alignBits
	repeatLength = matchLength + lengthProbs
	literals     = repeatLength + lengthProbs

	literalProbs = 3 * 256 // for each context
)

var stateAfterLiteral = [states]byte{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}

// decodeSymbol writes a literal, or leaves a match pending.
func (d *Decoder) decodeSymbol(ring *window.Ring) error {
	position := (d.pos - d.origin) & d.positionMask
	switch {
	case d.bit(&d.probs[isMatch+d.state*positions+position]) == 0:
		d.out[d.pos] = d.literal(ring)
		d.state = int(stateAfterLiteral[d.state])
	case d.bit(&d.probs[isRepeat+d.state]) == 0:
		d.pending = d.length(d.probs[matchLength:], position)
		d.recent = [4]int{d.distance(d.pending), d.recent[0], d.recent[1], d.recent[2]}
		d.setState(7, 10)
	default:
		d.repeat(position)
	}
	if d.starved {
		return ErrNoInput
	}
	if d.pending == 0 {
		d.pos++
	}
	return nil
}

func (d *Decoder) setState(ifAfterLiteral, ifAfterMatch int) {
	if d.state < afterMatch {
		d.state = ifAfterLiteral
	} else {
		d.state = ifAfterMatch
	}
}

func (d *Decoder) literal(ring *window.Ring) byte {
	before := 0
	if d.pos > ring.Pos-ring.Held {
		before = int(d.out[ring.Index(d.pos-1)])
	}
	context := ((d.pos-d.origin)&d.literalMask<<8 | before) >> (8 - d.literalBits)
	probs := d.probs[literals+context*literalProbs:]
	if d.state < afterMatch {
		return byte(d.tree(probs, 8))
	}
	// As long as its bits are those of the byte that the match would have gone on with, that byte chooses probabilities too.
	expected, agrees := int(d.out[ring.Index(d.pos-d.recent[0])]), true
	node := 1
	for shift := 7; shift >= 0; shift-- {
		want, group := expected>>shift&1, 0
		if agrees {
			group = (1 + want) << 8
		}
		bit := d.bit(&probs[group+node])
		node, agrees = node<<1|bit, agrees && bit == want
	}
	return byte(node)
}

// repeat reads a match at one of the recent distances, which becomes the first of them.
func (d *Decoder) repeat(position int) {
	which := 0
	for which < 3 && d.bit(&d.probs[isNotRecent0+which*states+d.state]) == 1 {
		which++
	}
	if which == 0 && d.bit(&d.probs[isNotOneByte+d.state*positions+position]) == 0 {
		d.pending = 1
		d.setState(9, 11)
		return
	}
	distance := d.recent[which]
	copy(d.recent[1:], d.recent[:which])
	d.recent[0] = distance
	d.pending = d.length(d.probs[repeatLength:], position)
	d.setState(8, 11)
}

func (d *Decoder) length(probs []uint16, position int) int {
	switch {
	case d.bit(&probs[isNotShort]) == 0:
		return minMatch + d.tree(probs[shortLength+position*8:], 3)
	case d.bit(&probs[isLong]) == 0:
		return minMatch + 8 + d.tree(probs[midLength+position*8:], 3)
	}
	return minMatch + 16 + d.tree(probs[longLength:], 8)
}

// distance reads a slot, which gives the two highest bits and how many follow, and then those.
func (d *Decoder) distance(length int) int {
	slot := d.tree(d.probs[slots+min(length-minMatch, 3)*64:], 6)
	if slot < 4 {
		return 1 + slot
	}
	bits := slot/2 - 1
	base := 1 + (2|slot&1)<<bits
	if slot < firstEvenSlot {
		return base + d.reverseTree(d.probs[lowBits+slot*32:], bits)
	}
	base += d.evenBits(bits-alignBits) << alignBits
	return base + d.reverseTree(d.probs[align:], alignBits)
}
