#include "tool/plot.h"

#include <math.h>
#include <stdio.h>

#include "core/output.h"

enum { WIDTH = 900, HEIGHT = 420, LEFT = 64, RIGHT = WIDTH - 20, TOP = 60, BOTTOM = HEIGHT - 48 };
enum { ABOUT_TICKS = 8, LEGEND_PX_PER_LETTER = 7 };

/* Okabe and Ito's colours, which stay apart for colour-blind readers. */
static const char *const colours[] = {"#56b4e9", "#d55e00", "#009e73", "#0072b2",
                                      "#cc79a7", "#e69f00", "#000000"};

typedef struct {
  float x, y;
} Point;

typedef struct {
  char *name;
  GArray *points;
} Line;

struct SvPlot {
  char *title, *x_label, *y_label;
  GArray *lines;
  double most_x, most_y;
};

typedef struct {
  double step, end;
} Axis;

static void clear_line(gpointer data) {
  Line *line = data;
  g_free(line->name);
  g_array_unref(line->points);
}

SvPlot *sv_plot_new(const char *title, const char *x_label, const char *y_label) {
  SvPlot plot = {.title = g_utf8_make_valid(title, -1),
                 .x_label = g_strdup(x_label),
                 .y_label = g_strdup(y_label),
                 .lines = g_array_new(FALSE, FALSE, sizeof(Line))};
  g_array_set_clear_func(plot.lines, clear_line);
  return g_memdup2(&plot, sizeof plot);
}

void sv_plot_free(SvPlot *plot) {
  g_free(plot->title);
  g_free(plot->x_label);
  g_free(plot->y_label);
  g_array_unref(plot->lines);
  g_free(plot);
}

guint sv_plot_add_line(SvPlot *plot, const char *name) {
  Line line = {.name = g_strdup(name), .points = g_array_new(FALSE, FALSE, sizeof(Point))};
  g_array_append_val(plot->lines, line);
  return plot->lines->len - 1;
}

void sv_plot_add_point(SvPlot *plot, guint line, double x, double y) {
  Point point = {(float)x, isfinite(y) ? (float)fmax(y, 0) : NAN};
  g_array_append_val(g_array_index(plot->lines, Line, line).points, point);
  plot->most_x = fmax(plot->most_x, x);
  plot->most_y = fmax(plot->most_y, point.y);
}

/* Steps of 1, 2 or 5 times a power of ten. */
static Axis axis_for(double most) {
  most = most > 0 ? most : 1;
  double rough = most / ABOUT_TICKS, power = pow(10, floor(log10(rough)));
  double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
  return (Axis){.step = step, .end = ceil(most / step) * step};
}

static double x_pixel(Axis axis, double x) {
  return LEFT + x / axis.end * (RIGHT - LEFT);
}

static double y_pixel(Axis axis, double y) {
  return BOTTOM - y / axis.end * (BOTTOM - TOP);
}

static void draw_text(FILE *svg, double x, double y, const char *attributes, const char *text) {
  g_autofree char *escaped = g_markup_escape_text(text, -1);
  fprintf(svg, "<text x='%.0f' y='%.0f' %s>%s</text>\n", x, y, attributes, escaped);
}

static void draw_grid(FILE *svg, Axis across, Axis up) {
  char label[32];
  for (int tick = 0; tick <= lround(across.end / across.step); tick++) {
    double x = x_pixel(across, tick * across.step);
    fprintf(svg, "<path d='M%.0f %dV%d' stroke='#ddd'/>\n", x, TOP, BOTTOM);
    g_snprintf(label, sizeof label, "%g", tick * across.step);
    draw_text(svg, x, BOTTOM + 18, "text-anchor='middle'", label);
  }
  for (int tick = 0; tick <= lround(up.end / up.step); tick++) {
    double y = y_pixel(up, tick * up.step);
    fprintf(svg, "<path d='M%d %.0fH%d' stroke='#ddd'/>\n", LEFT, y, RIGHT);
    g_snprintf(label, sizeof label, "%g", tick * up.step);
    draw_text(svg, LEFT - 6, y + 4, "text-anchor='end'", label);
  }
}

/* Of the points in one column of pixels only the lowest and the highest can be seen. Returns how
 * many points the column has. */
static guint draw_column(FILE *svg, const Point *points, guint count, Axis across, Axis up,
                         char command) {
  long column = lround(x_pixel(across, points[0].x));
  guint used = 1, lowest = 0, highest = 0;
  for (;
       used < count && !isnan(points[used].y) && lround(x_pixel(across, points[used].x)) == column;
       used++) {
    lowest = points[used].y < points[lowest].y ? used : lowest;
    highest = points[used].y > points[highest].y ? used : highest;
  }
  fprintf(svg, "%c%ld %.1f", command, column, y_pixel(up, points[MIN(lowest, highest)].y));
  if (lowest != highest || command == 'M')
    fprintf(svg, "V%.1f", y_pixel(up, points[MAX(lowest, highest)].y));
  return used;
}

static void draw_line(FILE *svg, const Line *line, const char *colour, Axis across, Axis up) {
  const Point *points = (const Point *)(gconstpointer)line->points->data;
  fprintf(svg,
          "<path fill='none' stroke='%s' stroke-width='1.5' stroke-linejoin='round' "
          "stroke-linecap='round' d='",
          colour);
  for (guint at = 0; at < line->points->len;) {
    char command = at == 0 || isnan(points[at - 1].y) ? 'M' : 'L';
    at += isnan(points[at].y)
              ? 1
              : draw_column(svg, points + at, line->points->len - at, across, up, command);
  }
  fputs("'/>\n", svg);
}

static void draw(FILE *svg, const SvPlot *plot) {
  Axis across = axis_for(plot->most_x), up = axis_for(plot->most_y);
  fprintf(svg,
          "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
          "font-family='sans-serif' font-size='13'>\n<rect width='%d' height='%d' fill='white'/>\n",
          WIDTH, HEIGHT, WIDTH, HEIGHT, WIDTH, HEIGHT);
  draw_text(svg, LEFT, 24, "font-size='16'", plot->title);
  draw_text(svg, (LEFT + RIGHT) / 2.0, HEIGHT - 10, "text-anchor='middle'", plot->x_label);
  draw_text(svg, -(TOP + BOTTOM) / 2.0, 16, "text-anchor='middle' transform='rotate(-90)'",
            plot->y_label);
  draw_grid(svg, across, up);
  double x = LEFT;
  for (guint i = 0; i < plot->lines->len; i++) {
    const Line *line = &g_array_index(plot->lines, Line, i);
    const char *colour = colours[i % G_N_ELEMENTS(colours)];
    draw_line(svg, line, colour, across, up);
    fprintf(svg, "<path d='M%.0f 43h18' stroke='%s' stroke-width='3'/>\n", x, colour);
    draw_text(svg, x + 24, 47, "", line->name);
    x += 44 + LEGEND_PX_PER_LETTER * (double)g_utf8_strlen(line->name, -1);
  }
  fputs("</svg>\n", svg);
}

gboolean sv_plot_save(const SvPlot *plot, const char *path, GError **error) {
  g_autofree char *text = NULL;
  size_t size = 0;
  FILE *svg = open_memstream(&text, &size);
  draw(svg, plot);
  fclose(svg);
  if (sv_output_save(path, &sv_plot_output, text, size, error))
    return TRUE;
  g_prefix_error(error, "cannot write %s: ", path);
  return FALSE;
}
