package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"hcfs/source"
	"hcfs/source/remote"
)

var (
	errMissing = remote.Final(fs.ErrNotExist)
	errStale   = remote.Final(source.ErrStale)
)

// A refusal is a reply of S3's with a status of 300 or more.
type refusal struct {
	*http.Response
	code    string // such as NoSuchKey. The reply to a HEAD has no body, so its code only repeats the status.
	message string // never shown, because it may quote the request and its session token
}

// explain turns an error of the SDK into one for package remote: final, or worth another attempt.
func (b *Bucket) explain(err error) error {
	r, ok := refusalOf(err)
	if !ok {
		return withoutSecrets(err)
	}
	summary := strings.TrimSpace(r.Status + " " + r.code)
	if b.renewAfter(r) || r.isTemporary() {
		return errors.New(summary)
	}
	if cause, advice := r.diagnose(); cause != "" {
		return remote.Final(fmt.Errorf("%s (%s); %s", cause, summary, advice))
	}
	switch {
	case r.StatusCode == http.StatusNotFound:
		return errMissing
	case r.StatusCode == http.StatusPreconditionFailed, r.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return errStale
	case !r.isPlainDenial():
		return remote.Final(errors.New(summary))
	case r.message == "Access Denied" && !b.opts.Anonymous && !b.opts.RequesterPays:
		// Amazon gives a signed request no sign that this is the reason.
		summary += ", which is also what a Requester Pays bucket says without --requester-pays"
	}
	return remote.Final(fmt.Errorf("%w (%s)", fs.ErrPermission, summary))
}

func refusalOf(err error) (r refusal, ok bool) {
	// A failure to get credentials holds another service's reply, deeper down.
	op, ok := err.(*smithy.OperationError) //nolint:errorlint // only the outermost
	if !ok {
		return r, false
	}
	failed, ok := op.Err.(s3.ResponseError) //nolint:errorlint // likewise
	if !ok {
		return r, false
	}
	reply, ok := errors.AsType[*awshttp.ResponseError](failed)
	if !ok || reply.Response == nil || reply.Response.Response == nil {
		return r, false
	}
	r.Response = reply.Response.Response
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		r.code, r.message = api.ErrorCode(), api.ErrorMessage()
	}
	return r, r.StatusCode >= http.StatusMultipleChoices
}

func (r refusal) isTemporary() bool {
	switch r.StatusCode {
	case http.StatusTooManyRequests, http.StatusRequestTimeout, http.StatusConflict:
		return true
	case http.StatusNotImplemented:
		return false
	}
	return r.StatusCode >= http.StatusInternalServerError || r.code == "RequestTimeout" || r.code == "KMS.ThrottlingException"
}

// isPlainDenial is true if all that S3 says is that this user may not. Callers
// pass over such paths in silence, so no other 403 may be fs.ErrPermission.
func (r refusal) isPlainDenial() bool {
	switch r.code {
	case "", "AccessDenied", "Forbidden", "Unauthorized":
		return r.StatusCode == http.StatusForbidden || r.StatusCode == http.StatusUnauthorized
	}
	return false
}

// diagnose knows the refusals that the user can do something about. Some share
// the code AccessDenied with a plain denial, and differ only in their message.
func (r refusal) diagnose() (cause, advice string) {
	message := strings.ToLower(r.message)
	switch {
	case r.code == "InvalidObjectState":
		return "the object is archived, as in Glacier", "restore it with `aws s3api restore-object`"
	case r.code == "RequestTimeTooSkewed":
		return "this machine's clock is too far from the server's", "set the clock"
	case strings.HasPrefix(r.code, "KMS."), r.code == "AccessDenied" && namesKMS.MatchString(message):
		return "the object's KMS key cannot be used", "check that the key is enabled and that its policy lets you use it"
	case strings.Contains(message, "requester pays"):
		return "the bucket is Requester Pays", "give --requester-pays, with credentials, to accept the charges"
	case r.code == "ExpiredToken", r.code == "TokenRefreshRequired":
		return "the AWS credentials have expired", "renew them"
	case r.code == "InvalidAccessKeyId", r.code == "SignatureDoesNotMatch", r.code == "InvalidToken":
		return "the server does not accept the AWS credentials", "check AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret"
	}
	return "", ""
}

// namesKMS must not match the name of a user or an object, which a plain denial quotes.
var namesKMS = regexp.MustCompile(`perform: kms:|^the ciphertext refers to`)

var expectedRegion = regexp.MustCompile(`expecting '([\w-]+)'`)

// region returns the bucket's region, if the refusal names it.
func (r refusal) region() string {
	if region := r.Header.Get("X-Amz-Bucket-Region"); region != "" {
		return region
	}
	if match := expectedRegion.FindStringSubmatch(r.message); match != nil && r.code == "AuthorizationHeaderMalformed" {
		return match[1]
	}
	return ""
}

// withoutSecrets hides what a credential_process printed, which the SDK quotes if it cannot parse it.
func withoutSecrets(err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return errors.New("the profile's credential_process failed")
	}
	return err
}
