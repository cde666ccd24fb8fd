package fusefs

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A streamer is a program that reads a file to its end whatever its size is said to be.
type streamer struct {
	// stats is how many times it asks for the size of an open file before it starts to
	// read. Any later call may be one that it acts on, as that of less for G is.
	stats int

	// needsSize matches an argument, or an entry of its environment, with which it is no streamer.
	needsSize *regexp.Regexp
}

// knownStreamers are admitted one by one, by a test that compares their output with that on a plain file.
var knownStreamers = map[string]streamer{
	"cat": {stats: 1}, "grep": {stats: 1}, "sed": {stats: 1}, "cut": {stats: 1}, "jq": {stats: 1},
	"nl": {stats: 1}, "paste": {stats: 1}, "uniq": {stats: 1}, "sort": {stats: 2}, "gawk": {stats: 2},
	"cksum": {stats: 1}, "md5sum": {stats: 1}, "sha1sum": {stats: 1}, "sha256sum": {stats: 1},
	"sha512sum": {stats: 1}, "b2sum": {stats: 1},

	// A search across lines allocates the file's size, and a configuration file may hold any flag.
	"rg": {stats: 1, needsSize: regexp.MustCompile(`^(-[[:alnum:].]*U|--multiline|--max-filesize|RIPGREP_CONFIG_PATH=.)`)},

	// The longer prompts show a percentage, and a first command may go to one.
	"less": {stats: 1, needsSize: regexp.MustCompile(`^(-[^-]*[mMP]|--(?i:lon|pr)|LESS=.*([mMP%]|--(?i:lon|pr)|[0-9]p)|\+.*(%|[0-9]p))`)},
}

// systemDirs are where a program that is given by name has to lie. Another of that name may be anything.
var systemDirs = []string{"/usr/bin", "/bin", "/usr/local/bin"}

// DefaultStreamers stands for all of the known programs in a list for ParseStreamers.
const DefaultStreamers = "default"

// Streamers are the programs that do not wait for a size. The zero value has none.
type Streamers struct {
	names map[string]bool
	paths map[string]bool // without links
}

// ParseStreamers takes a list of programs, each a name or an absolute path.
func ParseStreamers(list []string) (Streamers, error) {
	if slices.Contains(list, DefaultStreamers) {
		list = slices.AppendSeq(slices.Clone(list), maps.Keys(knownStreamers))
	}
	s := Streamers{names: map[string]bool{}, paths: map[string]bool{}}
	for _, program := range list {
		switch {
		case program == DefaultStreamers, program == "":
		case !strings.Contains(program, "/"):
			s.names[program] = true
		case !filepath.IsAbs(program):
			return Streamers{}, fmt.Errorf("%q is neither a program's name nor an absolute path", program)
		default:
			path, err := filepath.EvalSymlinks(program)
			if err != nil {
				return Streamers{}, err
			}
			s.paths[path] = true
		}
	}
	return s, nil
}

// statsFor returns how many stats of a file may give a thread the placeholder. It is 0 if in doubt.
func (s Streamers) statsFor(pid uint32) int {
	path := programOf(pid)
	name := filepath.Base(path)
	byName := s.names[name] && slices.Contains(systemDirs, filepath.Dir(path))
	if !byName && !s.paths[path] {
		return 0
	}
	// One file with many names is a program like busybox, whatever it is called.
	links, ours := programLinks(pid, path)
	if !ours || links > 1 && !s.paths[path] {
		return 0
	}
	program, known := knownStreamers[name]
	if !known {
		return 1
	}
	if program.needsSize != nil {
		words, seen := wordsOf(pid)
		if !seen || slices.ContainsFunc(words, program.needsSize.MatchString) {
			return 0
		}
	}
	return program.stats
}
