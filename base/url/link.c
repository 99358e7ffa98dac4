#include "base/url/link.h"

#include "base/url/url.h"

enum {
    SESSION_ID_SIZE = 16, /* at least */
};

/* Names of parameters, in any case. A final * stands for any ending. */
#define TRACKING                                                                                             \
    "utm_* pk_campaign pk_kwd pk_keyword pk_source pk_medium pk_content pk_cid mtm_* piwik_* at_medium "     \
    "at_campaign at_custom* ns_mchannel ns_source ns_campaign ns_linkname ns_fee wt_mc wt_zmc wt.* mc_cid "  \
    "mc_eid _hsenc _hsmi _ga _gl fbclid gclid dclid gbraid wbraid msclkid yclid twclid ttclid igshid "       \
    "mkt_tok "                                                                                               \
    "xtor cmpid ocid ncid icid smid traffic_source"
#define SESSIONS "phpsessid jsessionid sessionid session_id sessid aspsessionid* cfid cftoken oscsid zenid"
/* Elsewhere these pick the article, so their value decides. */
#define TRACKING_IF_FEED "ref source src from via origin cmp"
#define SESSIONS_IF_LONG "sid session"

static bool is_listed(struct bytes list, struct bytes name)
{
    while (list.size) {
        struct bytes word = bytes_cut(&list, ' ');
        bool is_prefix = word.data[word.size - 1] == '*';
        if (is_prefix ? bytes_start_with_any_case(name, bytes_take(word, word.size - 1))
                      : bytes_equal_any_case(name, word))
            return true;
    }
    return false;
}

static bool is_noise(struct bytes parameter)
{
    struct bytes value = parameter, name = bytes_cut(&value, '=');
    if (name.size == parameter.size)
        return !name.size;
    return is_listed(BYTES(TRACKING " " SESSIONS), name) ||
           (is_listed(BYTES(TRACKING_IF_FEED), name) && is_listed(BYTES("rss* feed atom"), value)) ||
           (is_listed(BYTES(SESSIONS_IF_LONG), name) && value.size >= SESSION_ID_SIZE);
}

static void add_parameters(struct buffer *out, struct bytes parameters, char opener, char separator)
{
    while (parameters.size) {
        struct bytes parameter = bytes_cut(&parameters, separator);
        if (is_noise(parameter))
            continue;
        buffer_add_char(out, opener);
        buffer_add(out, parameter);
        opener = separator;
    }
}

void link_add_comparable(struct buffer *out, struct bytes link)
{
    if (!url_is_web(link)) {
        buffer_add(out, link);
        return;
    }
    struct url_parts parts = url_split(link);
    if (bytes_start_with_any_case(parts.host, BYTES("www.")))
        parts.host = bytes_skip(parts.host, strlen("www."));
    buffer_reserve(out, link.size);
    for (size_t i = 0; i < parts.host.size; i++)
        buffer_add_char(out, ascii_lower(parts.host.data[i]));
    if (parts.port.size && !bytes_equal(parts.port, BYTES("80")) && !bytes_equal(parts.port, BYTES("443"))) {
        buffer_add_char(out, ':');
        buffer_add(out, parts.port);
    }
    struct bytes path = bytes_cut(&parts.path, ';');
    buffer_add(out, bytes_take(path, path.size - bytes_end_with(path, BYTES("/"))));
    add_parameters(out, parts.path, ';', ';');
    add_parameters(out, parts.query, '?', '&');
    add_parameters(out, parts.fragment, '#', '&');
}

uint64_t link_hash(struct bytes link)
{
    if (!link.size)
        return 0;
    struct buffer comparable = {0};
    link_add_comparable(&comparable, link);
    uint64_t hash = bytes_hash(buffer_bytes(&comparable), 0);
    buffer_free(&comparable);
    return hash ? hash : 1;
}
