package names

import (
	"strings"

	"hcfs/detect"
)

// plainSuffixes say that a file is text already, so its size is known without opening it.
const plainSuffixes = `.log .txt .text .csv .tsv .psv .json .jsonl .ndjson .geojson .xml .html .htm .md .rst
	.yaml .yml .toml .ini .conf .cfg .properties .sql .hql .ddl .avsc .proto .ipynb
	.sh .py .r .rb .pl .js .ts .css .c .h .cc .cpp .go .rs .java .scala .svg .tex .sam .vcf .bed .fasta .fastq`

// packedSuffixes are those of files whose programs want the stored bytes, though many are compressed inside.
const packedSuffixes = `.bam .bai .bcf .cram .csi .tbi .mgz .rds .rda .rdata .sav .mat
	.npy .npz .pkl .pickle .joblib .pt .h5 .hdf5 .nc .tfrecord .tfrecords .arrow .feather .db .sqlite .duckdb .pprof
	.xlsx .xlsm .xls .docx .doc .pptx .ppt .odt .ods .odp .pdf .epub .gnumeric .gnucash .dia .xopp
	.svgz .emz .wmz .tgs .png .jpg .jpeg .gif .webp .tif .tiff .mp3 .mp4 .blend .als .prproj .pbf .mvt .nbt
	.jar .war .ear .class .whl .egg .conda .crate .gem .deb .rpm .apk .ipk .so .ko .exe .dll .img .iso
	.zip .7z .rar .tar .taz .tbz .tbz2 .tlz .txz .tzst .crc`

// neverDecoded holds the suffixes under which a file is shown as it is stored, whatever it starts with.
var neverDecoded = setOf(plainSuffixes + " " + packedSuffixes)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Sniffed reports whether a name says nothing of its file, so that content alone decides.
func Sniffed(name string) bool {
	return detect.KindOf(name) == detect.NoKind && !neverDecoded[detect.Suffix(name)]
}
