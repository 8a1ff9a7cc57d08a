package model

import "testing"

func TestTwoHostsArePartedWhereTheirNamesHoldTheSeparatorToo(t *testing.T) {
	for _, c := range [][4]string{
		{"{host}-{host}.log", "node-01-node-02.log", "node-01", "node-02"},
		{"{host}-{host}.log", "a-b.log", "a", "b"},
		{"{system}/{host}_{host}", "x/gpu_a_1_gpu_b_2", "gpu_a_1", "gpu_b_2"},
		{"{host}_*_{host}", "a_x_b_c", "a", "b_c"},
	} {
		template, err := PathTemplate(c[0])
		if err != nil {
			t.Fatal(err)
		}
		if got := template.Match([]byte(c[1])); got[len(got)-2].Value != c[2] || got[len(got)-1].Value != c[3] {
			t.Errorf("%s gives %v of %s", c[0], got, c[1])
		}
	}
}
