/* One HTML file with an overview, and flame graphs and a top table for each measure. */
#pragma once

#include "report/report.h"

typedef struct Page Page;

/* `measure_count` is how many may be added: they share one allowance of boxes. Borrows `options`.
 */
Page *page_new(const char *title, size_t measure_count, const ReportOptions *options);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

void page_add_summary(Page *page, const Selection *selection);

/* Adds the profile's chosen type. The page opens with the one that `is_main`, in more detail. */
void page_add_measure(Page *page, const Profile *profile, bool is_main);

void page_write(const Page *page, FILE *out);
