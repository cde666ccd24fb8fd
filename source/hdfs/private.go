package hdfs

import (
	"fmt"
	"io/fs"
	"net/http"
	"reflect"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// The client has no public way to say which files are open, how long they are,
// or how to reach a KMS. This file is the only one that reaches into its private
// fields for that. TestTheClientHasThePrivateFields fails if an upgrade moves one.

func privateField(object reflect.Value, name string) reflect.Value {
	field := object.Elem().FieldByName(name)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// httpClientOf returns what c uses to reach a KMS.
func httpClientOf(c *hdfs.Client) *http.Client {
	return privateField(reflect.ValueOf(c), "http").Interface().(*http.Client)
}

// openBlocks returns a reader of a file's stored bytes, still encrypted if it is
// in an encryption zone. Its first Read looks up the blocks of the first size bytes.
// It overwrites the length in stat.
func openBlocks(c *hdfs.Client, name string, stat fs.FileInfo, size int64) *hdfs.FileReader {
	statusOf(stat).Length = new(uint64(size))
	r := new(hdfs.FileReader)
	privateField(reflect.ValueOf(r), "client").Set(reflect.ValueOf(c))
	privateField(reflect.ValueOf(r), "name").SetString(name)
	privateField(reflect.ValueOf(r), "info").Set(reflect.ValueOf(stat))
	return r
}

// lengthFromDataNode returns where the last block that r has looked up ends, or 0 if the file is closed.
func lengthFromDataNode(r *hdfs.FileReader) int64 {
	return privateField(reflect.ValueOf(r), "ucLength").Int()
}

type nameNodeConnection interface {
	Execute(method string, request, reply proto.Message) error
}

func nameNodeOf(c *hdfs.Client) nameNodeConnection {
	return privateField(reflect.ValueOf(c), "namenode").Interface().(nameNodeConnection)
}

// getListing returns the page of a directory that follows the name after, or
// for a file, the file itself with an empty name. Locations say which files are open.
func getListing(nameNode nameNodeConnection, name string, after []byte, withLocations bool) (page []*hdfs.FileStatus, more bool, err error) {
	request, reply := newMessage("GetListingRequestProto"), newMessage("GetListingResponseProto")
	request.Set(fieldOf(request, "src"), protoreflect.ValueOfString(name))
	request.Set(fieldOf(request, "startAfter"), protoreflect.ValueOfBytes(append([]byte{}, after...)))
	request.Set(fieldOf(request, "needLocation"), protoreflect.ValueOfBool(withLocations))
	if err := nameNode.Execute("getListing", request.Interface(), reply.Interface()); err != nil {
		return nil, false, err
	}
	if !reply.Has(fieldOf(reply, "dirList")) {
		return nil, false, fs.ErrNotExist
	}
	listing := reply.Get(fieldOf(reply, "dirList")).Message().Interface().(interface {
		GetPartialListing() []*hdfs.FileStatus
		GetRemainingEntries() uint32
	})
	page, more = listing.GetPartialListing(), listing.GetRemainingEntries() > 0
	if more && len(page) == 0 {
		return nil, false, fmt.Errorf("the listing of %s was cut short with no way to go on", name)
	}
	return page, more, nil
}

func newMessage(name protoreflect.FullName) protoreflect.Message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs." + name)
	if err != nil {
		panic(err) // the client registers its messages when the program starts
	}
	return kind.New()
}

func fieldOf(m protoreflect.Message, name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}
