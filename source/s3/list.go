package s3

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"hcfs/source"
	"hcfs/source/remote"
)

func (b *Bucket) List(ctx context.Context, path, token string) (entries []source.Entry, next string, err error) {
	err = b.atKey(ctx, path, func(client *s3.Client, key string) error {
		p, err := b.nextPage(ctx, client, key, token, nil)
		if err != nil {
			return err
		}
		if p.isEmpty() && token == "" && key != "" {
			return errMissing
		}
		entries, err = b.entries(p, key)
		if err != nil {
			return err
		}
		next = p.next
		if !b.listsTrueETags(ctx, client, key, entries) {
			forgetETags(entries)
		}
		return nil
	})
	return entries, next, err
}

type page struct {
	*s3.ListObjectsV2Output
	next string // the token of the next page, if there is one
}

func (p page) isEmpty() bool { return len(p.Contents)+len(p.CommonPrefixes) == 0 }

// nextPage returns a page of the directory dir, which is empty only at the end.
// S3 itself sends empty pages before that, as when it meets many deleted keys in a row.
func (b *Bucket) nextPage(ctx context.Context, client *s3.Client, dir, token string, maxKeys *int32) (page, error) {
	for {
		ask := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: new(prefixOf(dir)), Delimiter: new("/"), MaxKeys: maxKeys, EncodingType: types.EncodingTypeUrl}
		if token != "" {
			ask.ContinuationToken = &token
		}
		reply, err := client.ListObjectsV2(ctx, ask)
		if err != nil {
			return page{}, b.explain(err)
		}
		p := page{ListObjectsV2Output: reply}
		hasEnough := maxKeys != nil && !p.isEmpty()
		if !aws.ToBool(reply.IsTruncated) || hasEnough {
			return p, nil
		}
		p.next = aws.ToString(reply.NextContinuationToken)
		if p.next == "" || p.next == token {
			return page{}, errors.New("a listing was cut short with no way to go on")
		}
		if !p.isEmpty() {
			return p, nil
		}
		remote.Alive(ctx)
		token, maxKeys = p.next, nil // full pages get past the deleted keys sooner
	}
}

func (b *Bucket) entries(p page, dir string) (entries []source.Entry, err error) {
	add := func(listed *string, describe func(key string) source.Info) {
		key := aws.ToString(listed)
		if p.EncodingType == types.EncodingTypeUrl {
			var bad error
			key, bad = url.QueryUnescape(key)
			if bad != nil {
				err = bad
			}
		}
		if name, ok := shownName(key, prefixOf(dir)); ok {
			info := describe(strings.TrimSuffix(key, "/"))
			entries = append(entries, source.Entry{Name: name, Type: info.Mode.Type(), Info: &info})
		}
	}
	for _, o := range p.Contents {
		add(o.Key, func(string) source.Info { return b.fileInfo(o.Size, o.LastModified, o.ETag) })
	}
	for _, common := range p.CommonPrefixes {
		add(common.Prefix, b.dirInfo)
	}
	return entries, err
}

// listsTrueETags reports whether a page's ETags are those that a GET will send.
// Amazon's are. Some releases of Ozone list a time in their place, so one object
// of any other server's is compared with its HEAD, once.
func (b *Bucket) listsTrueETags(ctx context.Context, client *s3.Client, dir string, entries []source.Entry) bool {
	if isAmazon(client) {
		return true
	}
	if known := b.etagsAgree.Load(); known != nil {
		return *known
	}
	i := slices.IndexFunc(entries, func(e source.Entry) bool { return e.Info.Size > 0 && e.Info.ID != "" })
	if i < 0 {
		return true
	}
	listed := *entries[i].Info
	head, err := b.head(ctx, client, prefixOf(dir)+entries[i].Name)
	if err != nil {
		return true // the next listing asks again, and until then a wrong ETag can only fail a read
	}
	agree := head.ID == listed.ID
	unchanged := head.Size == listed.Size && head.ModTime.Equal(listed.ModTime)
	if agree || unchanged {
		b.etagsAgree.Store(&agree)
	}
	return agree
}

// forgetETags makes Settle leave the files' versions to Stat.
func forgetETags(entries []source.Entry) {
	for _, e := range entries {
		if e.Type.IsRegular() {
			e.Info.ID = ""
		}
	}
}
