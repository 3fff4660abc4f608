<?php
// Holds a save at its gate, and notes every change to a post in RECORD, one JSON line each.

add_filter('wp_insert_post_data', function ($data) {
    $gate = $_SERVER['HTTP_X_GATE'] ?? null;
    if ($gate && $data['post_type'] == 'post' && $data['post_status'] != 'auto-draft') {
        ignore_user_abort(true);
        for (; file_exists($gate); clearstatcache()) usleep(50000);
    }
    return $data;
});

$note = function ($post, $status) {
    if ($post->post_type != 'post' || $status == 'auto-draft') return;
    $line = [microtime(true), $_SERVER['HTTP_X_EXCHANGE'] ?? null, $post->post_author, $post->ID,
             $status, $post->post_title, $post->post_content, $post->post_excerpt];
    file_put_contents('RECORD', json_encode($line) . "\n", FILE_APPEND | LOCK_EX);
};
add_action('transition_post_status', fn($new, $old, $post) => $note($post, $post->post_status), 0, 3);
add_action('deleted_post', fn($id, $post) => $note($post, 'trash'), 0, 2);
