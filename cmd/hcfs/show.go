package main

import (
	"github.com/spf13/pflag"

	"hcfs/catalog"
	"hcfs/detect"
)

// listingFlags choose what a mount lists.
type listingFlags struct {
	show   []string
	format string
}

func (f *listingFlags) add(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.show, "show", nil, "list these `kinds` another way: tables, each directory as its one file; archives, each as its folder")
	flags.StringVar(&f.format, "format", "csv", "the `form` that tables are listed in: csv, tsv or jsonl")
}

func (f *listingFlags) parse() (show catalog.Show, err error) {
	for _, kind := range f.show {
		switch kind {
		case "tables":
			show.Tables = true
		case "archives":
			show.Archives = true
		default:
			return show, usagef("--show takes tables or archives, not %q", kind)
		}
	}
	switch f.format {
	case "csv":
	case "tsv":
		show.TableForm = detect.TSV
	case "jsonl":
		show.TableForm = detect.JSONL
	default:
		return show, usagef("--format takes csv, tsv or jsonl, not %q", f.format)
	}
	return show, nil
}
