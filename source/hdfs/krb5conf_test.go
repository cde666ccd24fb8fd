package hdfs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// useKrb5Files writes files, in which ETC stands for their directory, and points KRB5_CONFIG at krb5.conf.
func useKrb5Files(t *testing.T, files map[string]string) {
	etc := t.TempDir()
	if err := os.Mkdir(filepath.Join(etc, "d"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(etc, name), []byte(strings.ReplaceAll(text, "ETC", etc)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("KRB5_CONFIG", etc+"/missing:"+etc+"/krb5.conf")
}

func TestKrb5ConfIsReadAsMITReadsIt(t *testing.T) {
	useKrb5Files(t, map[string]string{
		"krb5.conf": `includedir ETC/d/
[libdefaults]
  include ETC/more
  dns_canonicalize_hostname = fallback
  default_realm = LATE
  A = {
    forwardable = true
  }
  udp_preference_limit = 7
[realms]
  A = {
    auth_to_local_names = {
      kdc = someone
    }
    auth_to_local = RULE:[2:$1@$0](.{1,3}@A)s/@.*//
    kdc = second:89
  }
[domain_realm]
  .example = LATE`,
		"more":             "[domain_realm]\n.other = B\n[realms]\nB =\n{\nkdc = b\n}",
		"d/0.rpmsave":      "[libdefaults]\ndefault_realm = STALE",
		"d/realm.a.conf":   "[libdefaults]\ndefault_realm = \"A\"\n[realms]\nA = {\nkdc = first\n}",
		"d/zone_of-a-host": "[domain_realm]\n# .example = COMMENT\n.example = A",
	})
	settings, err := loadKrb5Conf()
	if err != nil {
		t.Fatal(err)
	}
	conf, err := settings.forClient()
	if err != nil {
		t.Fatal(err)
	}
	kdcs := map[string][]string{}
	for _, realm := range conf.Realms {
		kdcs[realm.Realm] = realm.KDC
	}
	defaults := conf.LibDefaults
	got := fmt.Sprintln(defaults.DefaultRealm, defaults.Forwardable, defaults.UDPPreferenceLimit, defaults.DNSLookupKDC, kdcs, conf.DomainRealm)
	if want := "A false 7 true map[A:[first:88 second:89] B:[b:88]] map[.example:A .other:B]\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestAKrb5ConfThatIncludesItself(t *testing.T) {
	useKrb5Files(t, map[string]string{"krb5.conf": "include ETC/krb5.conf"})
	if _, err := loadKrb5Conf(); err == nil || !strings.Contains(err.Error(), "includes itself") {
		t.Errorf("got %v", err)
	}
}
