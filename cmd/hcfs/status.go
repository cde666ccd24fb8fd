package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hcfs/fusefs"
)

func statusCommand() *cobra.Command {
	var asJSON, watch bool
	cmd := &cobra.Command{
		Use:   "status MOUNTPOINT",
		Short: "Show a mount's scans, who waits for them, its cache and recent errors",
		Example: `  hcfs status --watch /tmp/logs
  hcfs status --json /tmp/logs | jq .errors`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for ; ; time.Sleep(time.Second) {
				st, err := fusefs.StatusOf(args[0])
				var text bytes.Buffer
				switch {
				case err != nil:
					return err
				case asJSON:
					_ = json.NewEncoder(&text).Encode(st) // it came as JSON
				case watch && term.IsTerminal(int(os.Stdout.Fd())):
					text.WriteString("\x1b[H\x1b[J")
					fallthrough
				default:
					printStatus(&text, st)
				}
				_, err = text.WriteTo(cmd.OutOrStdout())
				if !watch || err != nil {
					return err
				}
			}
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object a line")
	cmd.Flags().BoolVar(&watch, "watch", false, "print it again every second")
	return cmd
}

func printStatus(out io.Writer, st fusefs.Status) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%-8s %s\n", label, printable(fmt.Sprintf(format, args...)))
	}
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)).Round(time.Second) }
	line("source", "%s", st.Source)
	line("server", "process %d, up for %v, %d files open", st.PID, time.Since(st.Started).Round(time.Second), st.OpenFiles)
	if st.Log != "" {
		line("log", "%s", st.Log)
	}
	line("cache", "%v of %v", byteSize(st.CacheBytes), byteSize(st.CacheBudget))
	if len(st.Scans) == 0 {
		line("scan", "none")
	}
	for _, s := range st.Scans {
		line("scan", "%s: %.0f%%, %v of text, %v left", s.Source, s.Percent, byteSize(s.TextBytes), seconds(s.SecondsLeft))
	}
	for _, w := range st.Waiting {
		line("waiting", "%s (process %d) on %s, for %v", w.Command, w.PID, w.View, seconds(w.Seconds))
	}
	for _, e := range st.Errors {
		line("error", "%s %s: %s", e.Time.Format(time.DateTime), e.View, e.Cause)
	}
}
