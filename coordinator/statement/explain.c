/* EXPLAIN. */
#include "coordinator/statement/kinds.h"

#include "coordinator/statement/select.h"

static bool parse_explain_option(sk_parser *parser, sk_tokens *options) {
    static const char *const FORMATS[] = {[SK_EXPLAIN_TEXT] = "format text",
                                          [SK_EXPLAIN_JSON] = "format json",
                                          [SK_EXPLAIN_DOT] = "format dot"};
    for (size_t i = 0; i < SK_COUNT(FORMATS); i++) {
        if (sk_accept(options, FORMATS[i])) {
            parser->command->format = (sk_explain_format)i;
            return true;
        }
    }
    bool analyze = sk_accept(options, "analyze") || sk_accept(options, "analyse");
    if (!analyze && !sk_accept(options, "verbose") && !sk_accept(options, "costs") &&
        !sk_accept(options, "timing") && !sk_accept(options, "buffers")) {
        sk_fail_syntax(options, parser->error);
        return sk_hint(parser->error, "EXPLAIN takes ANALYZE, and FORMAT TEXT, JSON or DOT.");
    }
    bool off = sk_accept(options, "false") || sk_accept(options, "off");
    (void)(off || sk_accept(options, "true") || sk_accept(options, "on"));
    parser->command->analyze = analyze ? !off : parser->command->analyze;
    return true;
}

static bool parse_explain(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_tokens options;
    if (!sk_opens_query(*tokens) && sk_accept_group(tokens, &options)) {
        do {
            if (!parse_explain_option(parser, &options)) {
                return false;
            }
        } while (sk_accept(&options, ","));
        return sk_expect_end(&options, parser->error) && sk_parse_query(parser);
    }
    parser->command->analyze = sk_accept(tokens, "analyze") || sk_accept(tokens, "analyse");
    sk_accept(tokens, "verbose");
    return sk_parse_query(parser);
}

const sk_syntax sk_explain_syntax[] = {
    {"explain", "EXPLAIN", parse_explain, sk_run_rows, sk_describe_query, SK_COMMAND_EXPLAIN},
    {0},
};
