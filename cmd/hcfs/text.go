package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/source"
	"hcfs/table"
)

var (
	errClosedPipe = errors.New("the reader has gone")
	errOutput     = errors.New("writing the output")
)

type textFlags struct {
	format         string
	offset, length byteSize
	follow         bool
	query          table.Query
	count          bool
}

func (a *app) textCommand() *cobra.Command {
	var f textFlags
	cmd := &cobra.Command{
		Use:   "text PATH...",
		Short: "Print files and tables as text, as `hadoop fs -text` does",
		Long: `Print each PATH as text, whatever its name. A PATH is a file, a table's directory,
a quoted glob, a URI, a name that a mount answers to, or - for standard input.`,
		Example: `  hcfs text 'logs/2024-{01,02}-*/part-*.gz' | grep timeout
  hcfs text --format jsonl events.avro
  hcfs text --cols id,amount --where 'dt>=2024-01-01' --limit 10 warehouse/sales
  hcfs text --count --where "country IN ('US', 'DE') AND note IS NULL" warehouse/orders
  hcfs text --offset 5GB --length 4096 huge.log.bz2`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.text(cmd, f, args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "", "csv, tsv or jsonl for a table or SequenceFile; values for a record file's values alone")
	flags.Var(&f.offset, "offset", "start this many bytes into the text, through the index")
	flags.Var(&f.length, "length", "print at most this many bytes of each text")
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing what is appended to one file, and through its rotation")
	flags.BoolVar(&f.count, "count", false, "print only how many rows or lines there are in all, from metadata where it says")
	flags.Lookup("offset").DefValue, flags.Lookup("length").DefValue = "0", "0"
	for _, option := range table.Options {
		flag := flags.VarPF(queryFlag{&f.query, option}, option.Flag, "", option.Usage)
		if option.Switch {
			flag.NoOptDefVal = "true"
		}
	}
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"csv", "tsv", "jsonl", "values"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// A queryFlag sets one option of a query.
type queryFlag struct {
	query  *table.Query
	option *table.Option
}

func (queryFlag) String() string { return "" }

func (f queryFlag) Type() string {
	if f.option.Switch {
		return "bool"
	}
	return "string"
}

func (f queryFlag) Set(value string) error {
	if f.option.Switch {
		if on, err := strconv.ParseBool(value); !on {
			return err
		}
	}
	return f.query.SetFlag(f.option, value)
}

func (a *app) text(cmd *cobra.Command, flags textFlags, args []string) error {
	forms := map[string]detect.Form{"": detect.Default, "csv": detect.CSV, "tsv": detect.TSV, "jsonl": detect.JSONL, "values": detect.Values}
	form, ok := forms[strings.ToLower(flags.format)]
	if !ok {
		return usagef("--format is csv, tsv, jsonl or values, not %q", flags.format)
	}
	if flags.count && (flags.follow || cmd.Flags().Changed("offset") || cmd.Flags().Changed("length")) {
		return usagef("--count does not go with --offset, --length or --follow")
	}
	if err := a.start(cmd); err != nil {
		return err
	}
	ctx, length := cmd.Context(), int64(math.MaxInt64/2)
	if cmd.Flags().Changed("length") {
		length = int64(flags.length)
	}
	if flags.count {
		return a.count(ctx, args, form, flags.query)
	}
	widenPipe(os.Stdout)
	if flags.follow {
		return a.follow(ctx, flags, form, args)
	}
	return a.places.each(ctx, args, func(place *source.Place, path string) error {
		f, err := a.openText(ctx, place, path, form, flags.query)
		if err != nil {
			return err
		}
		defer f.Close()
		if flags.offset > 0 || cmd.Flags().Changed("length") {
			return catalog.StreamRange(ctx, f, min(int64(flags.offset), math.MaxInt64/2), length, writeStdout)
		}
		return f.Stream(ctx, writeStdout)
	})
}

// count prints nothing unless it could count every path, since a part of the sum would look like all of it.
func (a *app) count(ctx context.Context, args []string, form detect.Form, q table.Query) error {
	var sum int64
	err := a.places.each(ctx, args, func(place *source.Place, path string) error {
		f, err := a.openText(ctx, place, path, form, q)
		if err != nil {
			return err
		}
		defer f.Close()
		n, err := catalog.Count(ctx, f)
		sum += n
		return err
	})
	if err != nil {
		return err
	}
	err = writeStdout([][]byte{fmt.Appendln(nil, sum)})
	if errors.Is(err, errClosedPipe) {
		return nil
	}
	return err
}

func (a *app) openText(ctx context.Context, place *source.Place, path string, form detect.Form, q table.Query) (catalog.File, error) {
	in := os.Stdin
	if place != standardInput {
		// A shell's <(...) is a path, but of a pipe.
		info, err := place.FS.Stat(ctx, path)
		if err != nil || info.Mode&os.ModeNamedPipe == 0 {
			return a.catalog.Resolve(ctx, place, path, form, q)
		}
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	widenPipe(in)
	return a.catalog.OpenPipe(ctx, in, path, form, q)
}

// writeStdout writes straight from the engine's pages.
func writeStdout(slices [][]byte) error {
	for len(slices) > 0 {
		n, err := unix.Writev(unix.Stdout, slices)
		switch {
		case errors.Is(err, syscall.EPIPE):
			return errClosedPipe
		case errors.Is(err, syscall.EAGAIN):
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLOUT}}, -1)
			continue
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil:
			return fmt.Errorf("%w: %w", errOutput, err)
		}
		for len(slices) > 0 && n >= len(slices[0]) {
			n, slices = n-len(slices[0]), slices[1:]
		}
		if n > 0 {
			slices[0] = slices[0][n:]
		}
	}
	return nil
}
