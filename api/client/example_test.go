package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"

	"benchline/api/client"
)

// connect is how each example starts.
func connect() *client.Client {
	server, err := client.New(client.Options{URL: os.Getenv("BENCHLINE_URL"), Token: os.Getenv("BENCHLINE_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}
	return server
}

func ExampleClient_Upload() {
	output := []byte("# OSU MPI Latency Test v7.3\n# Size Latency (us)\n8 0.21\n")
	receipt, err := connect().Upload(context.Background(), output, client.Metadata{System: "laptop", Stack: map[string]string{"ucx": "1.16.0"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("parsed:", receipt.Status == client.Complete)
}

func ExampleClient_Compare() {
	comparison, err := connect().Compare(context.Background(), url.Values{"system": {"lab"}, "head": {"ucx=1.16.0"}})
	if err != nil {
		log.Fatal(err)
	}
	if comparison.Verdict != client.Regression {
		return
	}
	for _, series := range comparison.Series {
		for _, band := range series.Bands {
			if band.Kind == client.Worse {
				fmt.Printf("%s is worse from %s to %s, by %.0f%%\n", series.Benchmark, band.From, band.To, band.ChangePct)
			}
		}
	}
}

func ExampleClient_Runs() {
	count := 0
	for run, err := range connect().Runs(context.Background(), url.Values{"system": {"lab"}, "limit": {"5"}}) {
		if err != nil {
			log.Fatal(err)
		}
		count += len(run.Tables)
	}
	fmt.Println(count, "tables, five runs to a page")
}

func ExampleClient_Trend() {
	ctx, server := context.Background(), connect()
	for series, err := range server.Series(ctx, url.Values{"system": {"lab"}, "headline": {"true"}}) {
		if err != nil {
			log.Fatal(err)
		}
		trend, err := server.Trend(ctx, series.ID, url.Values{"by": {"ucx"}})
		if err != nil {
			log.Fatal(err)
		}
		for _, step := range trend.Steps {
			if median := step.Median[0]; median != nil {
				fmt.Printf("%d launches of %s: %.2f %s at %s\n", step.Launches, step.Version, *median, series.Unit, trend.Sizes[0])
			}
		}
	}
}

func ExampleClient_Triage() {
	ctx, server := context.Background(), connect()
	for finding, err := range server.Findings(ctx, url.Values{"state": {string(client.Open)}}) {
		if err != nil {
			log.Fatal(err)
		}
		triaged, err := server.Triage(ctx, finding.ID, client.Triage{State: client.Acknowledged, Note: "Reported upstream."})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(triaged.Kind, "is", triaged.State)
	}
}

func ExampleClient_Export() {
	if err := connect().Export(context.Background(), os.Stdout, url.Values{"system": {"laptop"}}); err != nil {
		log.Fatal(err)
	}
}

func ExampleError() {
	_, err := connect().Finding(context.Background(), "0123456789ab")
	if refusal, ok := errors.AsType[*client.Error](err); ok && errors.Is(err, client.ErrNotFound) {
		fmt.Println("not found:", refusal.Status)
	}
}
