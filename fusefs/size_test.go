package fusefs

import (
	"errors"
	"testing"

	"hcfs/catalog"
)

var errDamage = errors.New("damage")

func TestSizeStates(t *testing.T) {
	const sourceBytes, viewBytes, waits = 7, 100, -1
	// The steps are o for an open, m for measuring and g for a guess. Capitals are refused.
	for _, c := range []struct {
		born           size
		steps          string
		state          sizeState
		reported       int64
		shared, cached bool
	}{
		{size{}, "", placeholder, placeholderSize, false, false},
		{size{}, "o", awaited, waits, false, false},
		{size{}, "oGo", awaited, waits, false, false},
		{size{}, "om", measured, viewBytes, false, false},
		{size{}, "mGo", measured, viewBytes, false, false},
		{size{}, "ggOm", guessed, sourceBytes, false, false},
		{guessedSize(sourceBytes), "Om", guessed, sourceBytes, false, false},
		{exactSize(50, nil), "Gom", exact, 50, true, true},
		{exactSize(50, errDamage), "Gom", exact, 51, true, false},
		{growingSize(50), "Gom", growing, 50, false, true},
	} {
		z := c.born
		for _, step := range c.steps {
			ok := true
			switch step {
			case 'o', 'O':
				z, ok = z.afterOpen()
			case 'g', 'G':
				z, ok = z.afterGuessing(sourceBytes)
			case 'm':
				z = z.afterMeasuring(viewBytes, nil)
			}
			if ok != (step >= 'a') {
				t.Errorf("%+v, %q: step %c allowed: %t", c.born, c.steps, step, ok)
			}
		}
		reported, ok := z.reported()
		if !ok {
			reported = waits
		}
		if z.state != c.state || reported != c.reported || z.shared() != c.shared || z.cached() != c.cached {
			t.Errorf("%+v, %q: %+v reports %d; shared %t, cached %t", c.born, c.steps, z, reported, z.shared(), z.cached())
		}
	}
}

func TestAReadCanContradictOnlyAnExactSize(t *testing.T) {
	for _, c := range []struct {
		z           size
		off         int64
		n           int
		atEnd, want bool
	}{
		{exactSize(100, nil), 0, 50, false, false},
		{exactSize(100, nil), 50, 50, true, false},
		{exactSize(100, nil), 200, 0, true, false},
		{exactSize(100, nil), 50, 49, true, true},
		{exactSize(100, nil), 50, 51, false, true},
		{exactSize(100, errDamage), 50, 60, false, false},
		{growingSize(100), 50, 51, true, false},
		{size{}, 50, 49, true, false},
	} {
		if got := c.z.contradictedBy(c.off, c.n, c.atEnd); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestTheSizeMemoIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var m sizeMemo
	version := func(i int) catalog.Version { return catalog.Version{byte(i), byte(i >> 8), byte(i >> 16)} }
	for i := range 3 * maxNodes {
		m.put(version(i), exactSize(int64(i), nil))
		if _, ok := m.get(version(0)); !ok {
			t.Fatalf("a size in use was lost after %d others", i)
		}
	}
	if _, ok := m.get(version(1)); ok {
		t.Error("an unused size is still there")
	}
	m.drop(version(0))
	if _, ok := m.get(version(0)); ok {
		t.Error("a dropped size is still there")
	}
}
