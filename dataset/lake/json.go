package lake

import (
	"encoding/json"

	"hcfs/format"
)

// ParseJSON is json.Unmarshal for a file that may hold a schema. It refuses deep nesting
// first, because a type that is a name or an object is parsed again at each level.
func ParseJSON[T any](text []byte, into *T) error {
	const levelsPerType = 3 // an object, its list of fields, and a field
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
			if err := format.SchemaDepth.Check(format.NoOffset, int64(depth/levelsPerType)); err != nil {
				return err
			}
		case c == '}' || c == ']':
			depth = max(depth-1, 0)
		}
	}
	if err := json.Unmarshal(text, into); err != nil {
		return Damagef("malformed JSON: %v", err)
	}
	return nil
}
