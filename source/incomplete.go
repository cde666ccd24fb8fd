package source

import "errors"

// ErrIncomplete comes with the entries of a listing that may lack some, as that of
// a damaged archive may. A caller may show them, but has to pass the error on afterwards.
var ErrIncomplete = errors.New("the listing is incomplete")

// UnlessIncomplete returns nil for the error of a listing that has entries all the same.
func UnlessIncomplete(err error) error {
	if errors.Is(err, ErrIncomplete) {
		return nil
	}
	return err
}
