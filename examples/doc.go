// Package examples holds three whole jobs, from a file to a result: cytometry,
// embeddings and point clouds. It has no API.
//
// To run them on made-up data and keep what they write:
//
//	go test ./examples -args -keep /some/folder
package examples
