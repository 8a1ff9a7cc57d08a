#include "benchline.h"

#define TITLE "# {{name}} benchmark"

static void parse(struct bl_input *in) {
    bool in_table = false;
    while (bl_scan(in)) {
        char ranks[16], extra;
        double size, latency, bandwidth;
        if (strcmp(in->text, TITLE) == 0) {
            in_table = true;
            bl_table("{{name}}", in->line);
            bl_record("metric", "latency", "ms", "lower", "headline");
            bl_record("metric", "bandwidth", "MiB/s", "higher");
        } else if (!in_table) {
            continue;
        } else if (sscanf(in->text, "# ranks: %15s", ranks) == 1 && !in->truncated) {
            bl_record("param", "ranks", ranks);
        } else if (sscanf(in->text, "%lf %lf %lf %c", &size, &latency, &bandwidth, &extra) != 3) {
            continue;
        } else if (in->truncated) {
            bl_warning(in->line, "row cut short");
        } else {
            bl_point("latency", size, latency);
            bl_point("bandwidth", size, bandwidth);
        }
    }
}

int main(int argc, char **argv) {
    static const struct bl_parser parser = {.name = "{{name}}", .version = "1", .match = {TITLE}, .parse = parse};
    return bl_main(argc, argv, &parser);
}
