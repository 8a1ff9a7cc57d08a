package main

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"benchline/internal/model"
)

func TestPointsAreWrittenAsTheLibraryWritesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	number := func() float64 { return float64(random.IntN(2000)-100) * math.Pow10(random.IntN(40)-15) }
	run := &model.Run{}
	for range 200 {
		table := model.Table{Benchmark: `"points":null`, Params: map[string]string{"points": "null"}}
		for range 1 + random.IntN(3) {
			metric := model.Metric{Points: []model.Point{}}
			for range random.IntN(20) {
				metric.Points = append(metric.Points, model.Point{Size: model.Size(float64(random.IntN(1<<random.IntN(40))-1) / float64(1+random.IntN(2))), Value: number()})
			}
			table.Metrics = append(table.Metrics, metric)
		}
		run.Tables = append(run.Tables, table)
	}
	var got strings.Builder
	err := writeParsedJSON(&got, "log", run)
	if want, _ := json.Marshal(run.Tables); err != nil || !strings.HasSuffix(got.String(), `"tables":`+string(want)+"}\n") {
		t.Errorf("got %s, %v\nwant %s", got.String(), err, want)
	}
}
