# Prints 40,000 invented contacts as CSV. One in 250 has no e-mail address.
BEGIN {
    firsts = split("Ada Bruno Chen Dalia Emeka Freya Goran Hana Ivo Jun Kofi", first)
    lasts = split("Alder Birch Cedar Elm Hazel Larch Maple Oak Pine Rowan Spruce Willow Yew", last)
    print "id,first_name,last_name,email,zip"
    for (i = 1; i <= 40000; i++) {
        given = first[i % firsts + 1]
        family = last[i % lasts + 1]
        email = i % 250 ? given "." family i "@Example.com" : ""
        printf "C%05d,%s,%s,%s,%05d\n", i, given, family, email, i * 37 % 100000
    }
}
