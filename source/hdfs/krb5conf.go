package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

// gokrb5 does not follow include or includedir, lets a later setting replace an
// earlier one, and refuses a whole file over a value that it would never use, such
// as RHEL's `dns_canonicalize_hostname = fallback`. So the files are read here, by
// MIT's rules, and gokrb5 is given only the settings that it acts on.

var usedDefaults = strings.Fields(`allow_weak_crypto canonicalize clockskew default_realm default_tgs_enctypes
	default_tkt_enctypes dns_lookup_kdc extra_addresses forwardable kdc_default_options noaddresses
	preferred_preauth_types proxiable renew_lifetime ticket_lifetime udp_preference_limit`)

const maxIncludeDepth = 8

// A krb5Conf holds the settings of all Kerberos configuration files. The first value of a name wins.
type krb5Conf struct {
	defaults map[string]string   // [libdefaults]
	domains  map[string]string   // [domain_realm]
	kdcs     map[string][]string // by realm
}

func loadKrb5Conf() (*krb5Conf, error) {
	k := &krb5Conf{defaults: map[string]string{}, domains: map[string]string{}, kdcs: map[string][]string{}}
	files, found := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"), false
	for _, file := range filepath.SplitList(files) {
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		if err := k.read(file, 0); err != nil {
			return nil, err
		}
	}
	if !found {
		return nil, fmt.Errorf("there is no %s", files)
	}
	return k, nil
}

var (
	includeLine = regexp.MustCompile(`^(include|includedir)\s+([^=\s].*)$`)
	sectionLine = regexp.MustCompile(`^\[(.*?)\]`)

	// includedName leaves out what editors and package managers leave behind.
	includedName = regexp.MustCompile(`^[\w-]+$|^[^.].*\.conf$`)
)

func (k *krb5Conf) read(file string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", file)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var within []string // the section, and then the names before each open brace
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		name, value, _ := strings.Cut(line, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		include, section := includeLine.FindStringSubmatch(line), sectionLine.FindStringSubmatch(line)
		switch {
		case line == "", line[0] == '#', line[0] == ';':
		case include != nil && include[1] == "include":
			err = k.read(include[2], depth+1)
		case include != nil:
			err = k.readDir(include[2], depth+1)
		case section != nil:
			within = []string{section[1]}
		case line[0] == '}' && len(within) > 1:
			within = within[:len(within)-1]
		case line == "{": // it belongs to the name on the line before
		case value == "", value[0] == '{':
			within = append(within, name)
		default:
			k.set(within, name, strings.Trim(value, `"`))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *krb5Conf) readDir(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.IsDir() || !includedName.MatchString(e.Name()) {
			continue
		}
		if err := k.read(filepath.Join(dir, e.Name()), depth); err != nil {
			return err
		}
	}
	return nil
}

func (k *krb5Conf) set(within []string, name, value string) {
	switch {
	case slices.Equal(within, []string{"libdefaults"}):
		k.defaults[name] = cmp.Or(k.defaults[name], value)
	case slices.Equal(within, []string{"domain_realm"}):
		k.domains[name] = cmp.Or(k.domains[name], value)
	case len(within) == 2 && within[0] == "realms" && name == "kdc":
		k.kdcs[within[1]] = append(k.kdcs[within[1]], value)
	}
}

// forClient writes the settings out again, for gokrb5 to parse.
func (k *krb5Conf) forClient() (*config.Config, error) {
	var text strings.Builder
	text.WriteString("[libdefaults]\ndns_lookup_kdc = true\n") // MIT's default, unless it is set below
	for _, name := range usedDefaults {
		if value, ok := k.defaults[name]; ok {
			fmt.Fprintf(&text, "%s = %s\n", name, value)
		}
	}
	text.WriteString("[realms]\n")
	for realm, kdcs := range k.kdcs {
		fmt.Fprintf(&text, "%s = {\nkdc = %s\n}\n", realm, strings.Join(kdcs, "\nkdc = "))
	}
	text.WriteString("[domain_realm]\n")
	for domain, realm := range k.domains {
		fmt.Fprintf(&text, "%s = %s\n", domain, realm)
	}
	return config.NewFromString(text.String() + "\n")
}
