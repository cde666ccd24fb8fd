package metastore

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
)

// A value ties a Go variable to its Thrift form. The metastore's generated
// client has some 100,000 lines, of which the few calls here would use little.
type value struct {
	kind  thrift.TType
	read  func(context.Context, thrift.TProtocol) error
	write func(context.Context, thrift.TProtocol) error
}

// scalar is given the protocol's two methods for a type.
func scalar[T any](v *T, kind thrift.TType, read func(thrift.TProtocol, context.Context) (T, error), write func(thrift.TProtocol, context.Context, T) error) value {
	return value{
		kind: kind,
		read: func(ctx context.Context, p thrift.TProtocol) (err error) {
			*v, err = read(p, ctx)
			return err
		},
		write: func(ctx context.Context, p thrift.TProtocol) error { return write(p, ctx, *v) },
	}
}

func text(v *string) value {
	return scalar(v, thrift.STRING, thrift.TProtocol.ReadString, thrift.TProtocol.WriteString)
}

func i16(v *int16) value {
	return scalar(v, thrift.I16, thrift.TProtocol.ReadI16, thrift.TProtocol.WriteI16)
}

func i32(v *int32) value {
	return scalar(v, thrift.I32, thrift.TProtocol.ReadI32, thrift.TProtocol.WriteI32)
}

func i64(v *int64) value {
	return scalar(v, thrift.I64, thrift.TProtocol.ReadI64, thrift.TProtocol.WriteI64)
}

// list also reads a set. The binary protocol has no mark at the end of either, or of a map or a field.
func list[T any](v *[]T, item func(*T) value) value {
	read := func(ctx context.Context, p thrift.TProtocol) error {
		_, n, err := p.ReadListBegin(ctx)
		*v = nil
		for i := 0; i < n && err == nil; i++ {
			var one T
			err = item(&one).read(ctx, p)
			*v = append(*v, one)
		}
		return err
	}
	write := func(ctx context.Context, p thrift.TProtocol) error {
		err := p.WriteListBegin(ctx, item(new(T)).kind, len(*v))
		for i := 0; i < len(*v) && err == nil; i++ {
			err = item(&(*v)[i]).write(ctx, p)
		}
		return err
	}
	return value{thrift.LIST, read, write}
}

// properties are only ever read.
func properties(v *map[string]string) value {
	return value{kind: thrift.MAP, read: func(ctx context.Context, p thrift.TProtocol) error {
		_, _, n, err := p.ReadMapBegin(ctx)
		*v = map[string]string{}
		for i := 0; i < n && err == nil; i++ {
			var key string
			if key, err = p.ReadString(ctx); err == nil {
				(*v)[key], err = p.ReadString(ctx)
			}
		}
		return err
	}}
}

// A record is a Thrift struct, by the ids of its fields. Other fields are skipped.
type record map[int16]value

func (r record) value() value { return value{thrift.STRUCT, r.Read, r.Write} }

func (r record) Read(ctx context.Context, p thrift.TProtocol) error {
	for {
		_, kind, id, err := p.ReadFieldBegin(ctx)
		if err != nil || kind == thrift.STOP {
			return err
		}
		if want := r[id].kind; want == kind || want == thrift.LIST && kind == thrift.SET {
			err = r[id].read(ctx, p)
		} else {
			err = p.Skip(ctx, kind)
		}
		if err != nil {
			return err
		}
	}
}

func (r record) Write(ctx context.Context, p thrift.TProtocol) error {
	for _, id := range slices.Sorted(maps.Keys(r)) {
		if err := p.WriteFieldBegin(ctx, "", r[id].kind, id); err != nil {
			return err
		}
		if err := r[id].write(ctx, p); err != nil {
			return err
		}
	}
	return p.WriteFieldStop(ctx)
}

// noted returns v, and sets seen if it is read.
func noted(v value, seen *bool) value {
	return value{kind: v.kind, read: func(ctx context.Context, p thrift.TProtocol) error {
		*seen = true
		return v.read(ctx, p)
	}}
}
