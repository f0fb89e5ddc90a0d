package topobeam_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"
)

var role = flag.String("role", "", "serve as the \"runner\" or the \"workers\" until standard input ends")

func TestMain(m *testing.M) {
	flag.Parse()
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if *role == "" {
		m.Run()
	} else if err := serve(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve plays its role on a loopback port, whose address it prints.
func serve(ctx context.Context) error {
	if *role == "workers" {
		pool, err := extworker.StartLoopback(ctx, 0)
		if err != nil {
			return err
		}
		fmt.Println(pool.EnvironmentConfig(ctx))
	} else {
		free, err := net.Listen("tcp", "localhost:0")
		if err != nil {
			return err
		}
		free.Close()
		if _, err := prism.CreateJobServer(ctx, prism.Options{Port: free.Addr().(*net.TCPAddr).Port}); err != nil {
			return err
		}
		fmt.Println(free.Addr())
	}
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// useOtherProcesses runs the test's pipelines with the runner in a second
// process and the workers in a third. Whatever is not registered or encoded
// cannot reach them.
func useOtherProcesses(t *testing.T) {
	start := func(role string) string {
		server := exec.Command(os.Args[0], "-role", role)
		server.Stderr = os.Stderr
		stdin, errIn := server.StdinPipe()
		stdout, errOut := server.StdoutPipe()
		must(t, errIn, errOut, server.Start())
		t.Cleanup(func() { must(t, stdin.Close(), server.Wait()) })
		address := bufio.NewScanner(stdout)
		if !address.Scan() {
			t.Fatalf("the %s did not start", role)
		}
		return address.Text()
	}
	unused := filepath.Join(t.TempDir(), "binary") // The workers are running already.
	must(t, os.WriteFile(unused, nil, 0o600))
	for option, value := range map[*string]string{
		jobopts.Endpoint:          start("runner"),
		jobopts.EnvironmentType:   "external",
		jobopts.EnvironmentConfig: start("workers"),
		jobopts.WorkerBinary:      unused,
	} {
		old := *option
		*option = value
		t.Cleanup(func() { *option = old })
	}
}

func must(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}
