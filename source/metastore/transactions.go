package metastore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// IDs say which transactions, or which writes to one table, had been committed at some moment.
type IDs struct {
	Last          int64   // any after this had not begun
	Open, Aborted []int64 // in order
}

// Commits is what a reader of one table may see.
type Commits struct {
	Transactions, Writes IDs

	// Hive2 says that writes go by their transactions' ids, and that only compactors write a base.
	Hive2 bool
}

// idsOf is given the ids that are not committed, and a Java BitSet that marks the aborted ones among them.
func idsOf(last int64, invalid []int64, abortedBits string) IDs {
	ids := IDs{Last: last}
	for i, id := range invalid {
		if i/8 < len(abortedBits) && abortedBits[i/8]>>(i%8)&1 != 0 {
			ids.Aborted = append(ids.Aborted, id)
		} else {
			ids.Open = append(ids.Open, id)
		}
	}
	slices.Sort(ids.Open)
	slices.Sort(ids.Aborted)
	return ids
}

// String is the form that Hive's ValidReadTxnList reads.
func (ids IDs) String() string {
	join := func(numbers []int64) string {
		texts := make([]string, len(numbers))
		for i, n := range numbers {
			texts[i] = strconv.FormatInt(n, 10)
		}
		return strings.Join(texts, ",")
	}
	firstOpen := int64(math.MaxInt64)
	if len(ids.Open) > 0 {
		firstOpen = ids.Open[0]
	}
	return fmt.Sprintf("%d:%d:%s:%s", ids.Last, firstOpen, join(ids.Open), join(ids.Aborted))
}

// Commits asks which writes to t count now. It opens no transaction and takes no lock.
func (c *Client) Commits(ctx context.Context, t *Table) (commits Commits, err error) {
	var last int64
	var invalid []int64
	var aborted string
	var hasBits bool
	open := record{1: i64(&last), 2: list(&invalid, i64), 4: noted(text(&aborted), &hasBits)}
	if err := c.do(ctx, call{name: "get_open_txns", result: open.value()}); err != nil {
		return commits, err
	}
	commits.Transactions = idsOf(last, invalid, aborted)
	if !hasBits {
		commits.Transactions, err = c.hive2Transactions(ctx)
		commits.Writes, commits.Hive2 = commits.Transactions, true
		return commits, err
	}
	var tables []struct{}
	writes := func(*struct{}) value { return record{2: i64(&last), 3: list(&invalid, i64), 5: text(&aborted)}.value() }
	request := record{1: list(&[]string{t.Database + "." + t.Name}, text), 2: text(new(commits.Transactions.String()))}
	err = c.do(ctx, call{name: "get_valid_write_ids", args: record{1: request.value()}, result: record{1: list(&tables, writes)}.value()})
	if err == nil && len(tables) != 1 {
		err = errors.New("the metastore gave no write ids for the table")
	}
	commits.Writes = idsOf(last, invalid, aborted)
	return commits, err
}

// hive2Transactions asks in the one way that tells open from aborted in Hive 2.
func (c *Client) hive2Transactions(ctx context.Context) (ids IDs, err error) {
	const stateAborted = 2
	type info struct {
		id    int64
		state int32
	}
	var all []info
	one := func(t *info) value { return record{1: i64(&t.id), 2: i32(&t.state)}.value() }
	err = c.do(ctx, call{name: "get_open_txns_info", result: record{1: i64(&ids.Last), 2: list(&all, one)}.value()})
	for _, t := range all {
		if t.state == stateAborted {
			ids.Aborted = append(ids.Aborted, t.id)
		} else {
			ids.Open = append(ids.Open, t.id)
		}
	}
	slices.Sort(ids.Open)
	slices.Sort(ids.Aborted)
	return ids, err
}
