package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"hcfs/catalog"
	"hcfs/detect"
	"hcfs/format"
	"hcfs/source"
	"hcfs/table"
)

// maxShown keeps a long bound, or Spark's schema in the metadata, from flooding the screen.
const maxShown = 60

func (a *app) inspectCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Show a file's or a table's format, sizes, schema and statistics, without a full decode",
		Example: `  hcfs inspect t.orc
  hcfs inspect --json warehouse/sales | jq .rows`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.start(cmd); err != nil {
				return err
			}
			ctx := cmd.Context()
			return a.places.each(ctx, args, func(place *source.Place, path string) error {
				if place == standardInput {
					return usagef("inspect needs a file, not standard input")
				}
				f, err := a.catalog.Resolve(ctx, place, path, detect.Meta, table.Query{})
				if err != nil {
					return err
				}
				defer f.Close()
				found, err := catalog.Inspect(ctx, f)
				if err != nil {
					return err
				} else if asJSON {
					return writeStdout([][]byte{found.JSON()})
				}
				out := bytes.NewBufferString(printable(found.Name) + "\n")
				printReport(out, found.Report, "  ")
				return writeStdout([][]byte{out.Bytes()})
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, as the .meta.json view has it")
	return cmd
}

func printReport(out io.Writer, r format.Report, indent string) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, line := range [][2]string{
		{"format", r.Format}, {"version", r.Version}, {"codec", r.Codec}, {"compression", r.Compression}, {"writer", r.Writer},
		{"stored bytes", number(&r.StoredBytes)}, {"plain bytes", number(r.PlainBytes)}, {"rows", number(r.Rows)},
		{"blocks", number(r.Blocks)}, {"stripes", number(r.Stripes)}, {"row groups", number(r.RowGroups)},
		{"key class", r.KeyClass}, {"value class", r.ValueClass},
		{"parts", number(r.Parts)}, {"small parts", number(r.SmallParts)},
		{"deleted rows", number(r.DeletedRows)},
		{"partitions", number(r.Partitions)}, {"partition keys", strings.Join(r.PartitionKeys, ", ")},
	} {
		if line[1] != "" {
			fmt.Fprintf(w, "%s%s\t%s\n", indent, line[0], printable(line[1]))
		}
	}
	for _, c := range r.History {
		fmt.Fprintf(w, "%shistory\t%s  %s  %s\n", indent, c.Time, printable(c.Version), printable(c.Operation))
	}
	for _, key := range slices.Sorted(maps.Keys(r.Metadata)) {
		fmt.Fprintf(w, "%smetadata\t%s = %s\n", indent, printable(key), brief(new(r.Metadata[key])))
	}
	w.Flush()
	if len(r.Schema) > 0 {
		var columns bytes.Buffer
		w.Init(&columns, 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "%scolumn\ttype\tnulls\tmin\tmax\n", indent)
		for _, c := range r.Schema {
			fmt.Fprintf(w, "%s%s\t%s\t%s\t%s\t%s\n", indent, printable(c.Name), printable(c.Type), number(c.Nulls), brief(c.Min), brief(c.Max))
		}
		w.Flush()
		fmt.Fprintln(out)
		for line := range strings.Lines(columns.String()) {
			fmt.Fprintln(out, strings.TrimRight(line, " \n"))
		}
	}
	if len(r.PartitionList) > 0 {
		w.Init(out, 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "\n%spartition\tparts\tsmall parts\tstored bytes\tlocation\n", indent)
		for _, p := range r.PartitionList {
			fmt.Fprintf(w, "%s%s\t%d\t%d\t%d\t%s\n", indent, printable(p.Name), p.Parts, p.SmallParts, p.StoredBytes, printable(p.Location))
		}
		w.Flush()
	}
	if r.Inner != nil {
		fmt.Fprintf(out, "%sholds:\n", indent)
		printReport(out, *r.Inner, indent+"  ")
	}
}

func number(n *int64) string {
	if n == nil {
		return ""
	}
	return fmt.Sprint(*n)
}

func brief(text *string) string {
	if text == nil {
		return ""
	}
	runes := []rune(printable(*text))
	if len(runes) > maxShown {
		return string(runes[:maxShown]) + "..."
	}
	return string(runes)
}
