package acp

import (
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/setup"
)

// The codes of JSON-RPC's errors, and of the protocol's own.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeAuthRequired   = -32000
	codeNotFound       = -32002
)

// failure puts the whole cause into the message, which is all that many clients show.
func failure(code int, format string, args ...any) *sdk.RequestError {
	return &sdk.RequestError{Code: code, Message: plain.Text(fmt.Sprintf(format, args...))}
}

func invalid(format string, args ...any) error { return failure(codeInvalidParams, format, args...) }

func toRequestError(err error) *sdk.RequestError {
	if coded, ok := errors.AsType[*sdk.RequestError](err); ok || err == nil {
		return coded
	}
	if errors.Is(err, setup.ErrNoKey) || errors.Is(err, setup.ErrNoModel) {
		return failure(codeAuthRequired, "%v", err)
	}
	return failure(codeInternal, "%v", err)
}

// describe words an error with which the client has answered. Many put the cause into its data.
func describe(err error) string {
	coded, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err.Error()
	}
	words := []string{coded.Message}
	for _, value := range gjson.ParseBytes(coded.Data).ForEach {
		if value.Type == gjson.String {
			words = append(words, value.Str)
		}
	}
	return plain.Line(strings.Join(words, ": "), 300)
}
