package view

import "time"

// workerLinger is how long a goroutine waits for another job.
const workerLinger = 100 * time.Millisecond

// workers runs each job on a goroutine at once, like the go statement, but uses idle ones again.
// A new goroutine has to grow its stack several times, which costs as much as decoding a small file.
type workers chan func()

func (w workers) run(job func()) {
	select {
	case w <- job:
	default:
		go w.serve(job)
	}
}

func (w workers) serve(job func()) {
	for idle := time.NewTimer(workerLinger); ; {
		job()
		idle.Reset(workerLinger)
		select {
		case job = <-w:
		case <-idle.C:
			return
		}
	}
}
