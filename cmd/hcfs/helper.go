package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// mountHelperArgs turns what mount(8) passes, SOURCE DIR [-sfnv] -o OPTIONS, into a mount
// command. It returns any other command line as it is, less the program's name.
//
// Without a package there is no mount.fuse.hcfs, and libfuse's mount.fuse runs
// plain `hcfs SOURCE DIR -o OPTIONS` instead.
func mountHelperArgs(root *cobra.Command, args []string) ([]string, error) {
	helper, args := strings.HasPrefix(filepath.Base(args[0]), "mount."), slices.Clone(args[1:])
	if cmd, _, _ := root.Find(args); !helper && (cmd != root || len(args) < 4 || args[2] != "-o") {
		return args, nil
	}
	if os.Getenv("PATH") == "" { // mount(8) drops it, and fusermount3 and nice have to be found
		os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
	}
	flags := pflag.NewFlagSet("mount.fuse.hcfs", pflag.ContinueOnError)
	options := flags.StringArrayP("options", "o", nil, "mount options")
	sloppy, fake := flags.BoolP("sloppy", "s", false, "ignore unknown options"), flags.BoolP("fake", "f", false, "do not mount")
	flags.BoolP("no-mtab", "n", false, "ignored")
	flags.BoolP("verbose", "v", false, "ignored")
	flags.StringP("type", "t", "", "ignored")
	flags.Usage = func() {}
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w; use it as `mount -t fuse.hcfs SOURCE DIR -o OPTIONS`", err)
	}
	mount, _, _ := root.Find([]string{"mount"})
	if *fake {
		mount.RunE = func(*cobra.Command, []string) error { return nil }
	}
	args = []string{"mount"}
	// A comma between double quotes is part of a value.
	for _, option := range regexp.MustCompile(`("[^"]*"|[^,])+`).FindAllString(strings.Join(*options, ","), -1) {
		name, value, hasValue := strings.Cut(option, "=")
		flag := strings.ReplaceAll(name, "_", "-")
		switch {
		case name == "exec":
			args = append(args, "--noexec=false")
		case mount.Flag(flag) != nil && hasValue:
			args = append(args, "--"+flag+"="+strings.Trim(value, `"`))
		case mount.Flag(flag) != nil:
			args = append(args, "--"+flag)
		case !*sloppy && !slices.Contains(strings.Fields(genericOptions), name) && !strings.HasPrefix(strings.ToLower(name), "x-"):
			return nil, fmt.Errorf("unknown mount option %q; the options are the flags of `hcfs mount --help`, as in index_dir=/var/cache/hcfs", option)
		}
	}
	return append(append(args, "--"), flags.Args()...), nil
}

// genericOptions are for mount(8) itself, or change nothing: a mount is always ro, nosuid, nodev and noatime.
const genericOptions = "defaults ro rw auto noauto user nouser users owner group nofail _netdev comment " +
	"suid nosuid dev nodev atime noatime relatime strictatime nodiratime lazytime sync async default_permissions"
