//go:build !amd64 || purego

package snappy

func fastLoop(dst, src []byte, in, out int) (nextIn, nextOut int) {
	return fastLoopPlain(dst, src, in, out)
}
