package view

import "time"

// Progress says how far a running scan has come.
type Progress struct {
	Done float64       // 0 to 1, by stored bytes
	Text int64         // bytes found so far
	Left time.Duration // at the pace so far; 0 if that is not known yet
}

// Progress reports on the scan, if one is running and someone waits for it.
func (v *View) Progress() (Progress, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	x := &v.indexer
	awaited := v.sizers > 0 || x.wantTo > v.frontier
	if x.scan == nil || !awaited {
		return Progress{}, false
	}
	p := Progress{Done: x.doneLocked(), Text: v.frontier}
	if gained := p.Done - x.scan.doneBefore; gained > 0 {
		p.Left = time.Duration(float64(time.Since(x.scan.began)) * (1 - p.Done) / gained)
	}
	return p, true
}

// doneLocked is the share of the stored bytes that has been scanned.
func (x *indexer) doneLocked() float64 {
	v := x.view
	if v.frontier == 0 {
		return 0
	}
	var done, total float64
	for i := range v.parts.Len() {
		_, stored := v.parts.Part(i)
		total += float64(stored)
		if i < x.part {
			done += float64(stored)
		} else if i == x.part {
			done += float64(stored) * v.open.progress(i)
		}
	}
	return done / max(total, 1)
}
