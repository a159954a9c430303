// Package apitest tests the Go API from outside, as a program would use it: whole
// sessions in this process, with real shells and files, against a scripted model.
package apitest
