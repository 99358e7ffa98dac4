#include "parser/date/lexicon.h"

#include "base/memory.h"
#include "base/url/url.h"
#include "base/utf8.h"
#include "parser/text/scan.h"

enum {
    SHORTEST_ABBREVIATION = 3,
};

/* English; German, Dutch and the Nordic languages; the Romance ones; Polish and Czech; Finnish, Hungarian and
 * Turkish; Russian and Ukrainian; Greek. Any start of a name stands for it, unless it starts another month's
 * too. */
static const char *const months[12] = {
    "january januar jänner januari janvier enero gennaio janeiro gener ianuarie stycznia styczeń ledna leden "
    "tammikuuta január ocak января январь січня ιανουαρίου",
    "february februar februari février fevrier febrero febbraio fevereiro febrer februarie lutego luty února "
    "únor "
    "helmikuuta február şubat февраля февраль лютого φεβρουαρίου",
    "march märz maerz marz mrz maart mrt marts mars marzo março marco martie marca marzec března březen "
    "maaliskuuta március марта березня μαρτίου",
    "april avril abril aprile aprilie kwietnia kwiecień dubna duben huhtikuuta április nisan апреля апрель "
    "квітня απριλίου",
    "may mai mei maj mayo maggio maio maig maja května květen toukokuuta május mayıs мая май травня μαΐου "
    "μαϊου "
    "μάιος μαιου",
    "june juni juin junio giugno junho juny iunie czerwca czerwiec června červen kesäkuuta június haziran "
    "июня июнь "
    "червня ιουνίου ιούνιος",
    "july juli juillet julio luglio julho juliol iulie lipca lipiec července červenec heinäkuuta július "
    "temmuz июля "
    "июль "
    "липня ιουλίου ιούλιος",
    "august augustus augusti août aout agosto sierpnia sierpień srpna srpen elokuuta augusztus ağustos "
    "августа "
    "серпня αυγούστου αύγουστος",
    "september septembre septiembre setiembre settembre setembro setembre septembrie września wrzesień září "
    "syyskuuta szeptember eylül сентября сентябрь вересня σεπτεμβρίου",
    "october oktober octobre octubre ottobre outubro octombrie października října říjen lokakuuta "
    "október ekim октября октябрь жовтня οκτωβρίου",
    "november novembre noviembre novembro noiembrie listopada listopadu marraskuuta kasım ноября ноябрь "
    "листопада νοεμβρίου νοέμβριος",
    "december dezember desember décembre decembre diciembre dicembre dezembro desembre decembrie grudnia "
    "grudzień prosince prosinec joulukuuta aralık декабря декабрь грудня δεκεμβρίου",
};

static const char weekdays[] =
    "monday tuesday wednesday weds thursday friday saturday sunday "
    "montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag "
    "måndag mandag tisdag tirsdag onsdag torsdag fredag lördag lørdag söndag søndag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche "
    "lunes martes miércoles miercoles jueves viernes sábado sabado domingo "
    "lunedì martedì mercoledì giovedì venerdì sabato domenica "
    "segunda terça quarta quinta sexta feira "
    "poniedziałek wtorek środa czwartek piątek pt sobota niedziela "
    "понедельник пн вторник вт среда четверг чт пятница пт суббота сб воскресенье вс "
    "δευτέρα τρίτη τετάρτη πέμπτη παρασκευή σάββατο κυριακή 月 火 水 木 金 土 日 曜日 월 화 수 목 금 토 일";

static const char fillers[] =
    "t at on of the st nd rd th er o º de del di a à às as las la le les alle ore um uhr om "
    "uur kl klo den h r roku г года р в 年 月 日 년 월 일";

/* Where an abbreviation has several meanings, it has RFC 822's (CST), or the one that feeds nearly always
 * intend (BST). IST and others that are truly in doubt are left out: see local_zones. */
static const struct {
    int minutes;
    const char *names;
} zones[] = {
    {0, "gmt z utc ut wet etc"},
    {-4 * 60, "edt ast vet clt"},
    {-5 * 60, "est cdt cot pet"},
    {-6 * 60, "cst mdt"},
    {-7 * 60, "mst pdt"},
    {-8 * 60, "pst akdt"},
    {-9 * 60, "akst hdt"},
    {-10 * 60, "hst"},
    {-3 * 60, "adt brt art uyt clst"},
    {-2 * 60, "brst"},
    {-150, "ndt"},
    {-210, "nst"},
    {60, "cet mez met bst west wat"},
    {2 * 60, "cest mesz mest eet sast cat"},
    {3 * 60, "eest msk мск eat trt idt"},
    {4 * 60, "msd"},
    {5 * 60, "pkt"},
    {345, "npt"},
    {7 * 60, "ict wib"},
    {8 * 60, "hkt sgt awst pht myt"},
    {9 * 60, "jst kst"},
    {570, "acst"},
    {10 * 60, "aest"},
    {630, "acdt"},
    {11 * 60, "aedt"},
    {12 * 60, "nzst"},
    {13 * 60, "nzdt"},
};

static const struct local_zone {
    int minutes;
    const char *name, *countries, *languages;
} local_zones[] = {
    {330, "ist", "in lk", "hi bn ta te mr gu kn ml pa or as"},
    {60, "ist", "ie", "ga"},
    {2 * 60, "ist", "il", "he iw"},
    {8 * 60, "cst", "cn tw mo", "zh"},
    {6 * 60, "bst", "bd", "bn"},
    {3 * 60, "ast", "sa qa kw bh iq", "ar"},
};

static const struct {
    const char *spelled_out, *name;
} long_zones[] = {
    {"greenwich mean time", "gmt"},
    {"coordinated universal time", "utc"},
    {"british summer time", "bst"},
    {"central european time", "cet"},
    {"central european standard time", "cet"},
    {"central european summer time", "cest"},
    {"eastern standard time", "est"},
    {"eastern daylight time", "edt"},
    {"eastern time", "et"},
    {"central standard time", "cst"},
    {"central daylight time", "cdt"},
    {"central time", "ct"},
    {"mountain standard time", "mst"},
    {"mountain daylight time", "mdt"},
    {"mountain time", "mt"},
    {"pacific standard time", "pst"},
    {"pacific daylight time", "pdt"},
    {"pacific time", "pt"},
};

struct bytes date_take_long_zone(struct bytes *text)
{
    for (size_t i = 0; i < COUNT_OF(long_zones); i++)
        if (scan_take(text, bytes_of(long_zones[i].spelled_out)))
            return bytes_of(long_zones[i].name);
    return BYTES("");
}

static bool starts_any(const char *names, struct bytes word)
{
    for (struct bytes rest = bytes_of(names); rest.size;)
        if (bytes_start_with(bytes_cut(&rest, ' '), word))
            return true;
    return false;
}

/* English comes first in each row. */
static int english_month(struct bytes word)
{
    for (int month = 0; month < 12 && word.size >= SHORTEST_ABBREVIATION; month++)
        if (months[month][0] == word.data[0] && strncmp(months[month], word.data, word.size) == 0)
            return month + 1;
    return 0;
}

int date_month_named(struct bytes word)
{
    if (utf8_count(word) < SHORTEST_ABBREVIATION)
        return 0;
    int english = english_month(word); /* it wins: "mar" also starts Finnish for November */
    if (english)
        return english;
    for (int month = 0; month < 12; month++)
        if (scan_has_word(bytes_of(months[month]), word))
            return month + 1;
    int found = 0;
    for (int month = 0; month < 12; month++) {
        if (!starts_any(months[month], word))
            continue;
        if (found)
            return 0;
        found = month + 1;
    }
    return found;
}

int date_english_weekday(struct bytes word)
{
    static const char *const names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                        "thursday", "friday", "saturday"};
    for (int day = 0; day < 7 && word.size >= SHORTEST_ABBREVIATION; day++)
        if (strncmp(names[day], word.data, word.size) == 0)
            return day;
    return -1;
}

bool date_is_weekday(struct bytes word)
{
    return word.size > 1 && starts_any(weekdays, word);
}

bool date_is_filler(struct bytes word)
{
    return !english_month(word) && scan_has_word(bytes_of(fillers), word); /* the short search first */
}

bool date_zone_named(struct bytes word, int *offset)
{
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (scan_has_word(bytes_of(zones[i].names), word)) {
            *offset = zones[i].minutes;
            return true;
        }
    }
    return false;
}

static struct bytes after_last(struct bytes text, const char *separators)
{
    size_t start = text.size;
    while (start && !strchr(separators, text.data[start - 1]))
        start--;
    return start ? bytes_skip(text, start) : BYTES("");
}

static const struct local_zone *find_local_zone(struct bytes name, struct bytes country,
                                                struct bytes language)
{
    for (const struct local_zone *zone = local_zones; zone < local_zones + COUNT_OF(local_zones); zone++)
        if (bytes_equal(name, bytes_of(zone->name)) && (scan_has_word(bytes_of(zone->countries), country) ||
                                                        scan_has_word(bytes_of(zone->languages), language)))
            return zone;
    return NULL;
}

bool date_local_zone_named(struct bytes word, const struct date_locale *locale, int *offset)
{
    struct bytes tag = locale->language, country = after_last(tag, "-_");
    const struct local_zone *zone = find_local_zone(word, country, scan_while(&tag, ascii_is_letter));
    if (!zone)
        zone = find_local_zone(word, after_last(url_split(locale->url).host, "."), BYTES(""));
    if (zone)
        *offset = zone->minutes;
    return zone;
}

bool date_mentions_local_zone(struct bytes text)
{
    for (size_t at = 1; at + 1 < text.size; at++) {
        if (ascii_lower(text.data[at]) != 's') /* every local zone's name has an s in the middle */
            continue;
        for (size_t i = 0; i < COUNT_OF(local_zones); i++)
            if (ascii_lower(text.data[at - 1]) == local_zones[i].name[0] &&
                ascii_lower(text.data[at + 1]) == 't')
                return true;
    }
    return false;
}

bool date_seasonal_zone_named(struct bytes word, int *offset)
{
    static const char *const names[] = {"et", "ct", "mt", "pt"};
    for (int i = 0; i < (int)COUNT_OF(names); i++) {
        if (bytes_equal(word, bytes_of(names[i]))) {
            *offset = -(5 + i) * 60;
            return true;
        }
    }
    return false;
}
